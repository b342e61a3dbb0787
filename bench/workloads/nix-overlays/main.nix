# Applies 40 overlays to `count` attribute sets. Most allocated objects stay reachable.
{ count }:
let
  fix = function: let result = function result; in result;
  extend = overlay: function: final: let previous = function final; in previous // overlay final previous;
  names = builtins.genList (index: "p${toString index}") count;
  base = final: builtins.listToAttrs (map (name: { inherit name; value = { inherit name; version = 0; }; }) names);
  overlay = final: previous: builtins.mapAttrs (name: package: package // { version = package.version + 1; }) previous;
  packages = fix (builtins.foldl' (function: index: extend overlay function) base (builtins.genList (index: index) 40));
in builtins.foldl' (sum: package: sum + package.version) 0 (builtins.attrValues packages)
