// Formatting and charts for every page. Names reach a page only as text.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const element = (id) => document.getElementById(id);
const theme = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const COLOURS = ["#3d7dd8", "#e8913a", "#3aa88a", "#b368c9", "#d65f6e", "#8a97a8", "#b5a72e"];
const SIZE_UNITS = [[2 ** 40, "TiB"], [2 ** 30, "GiB"], [2 ** 20, "MiB"], [2 ** 10, "KiB"], [1, "B"]];
const TIME_UNITS = [[86400, "days"], [3600, "hours"], [60, "minutes"], [1, "seconds"]];

const unitFor = (units, value, least) =>
  units.find(([size]) => Math.abs(value) >= least * size) ?? units[units.length - 1];
const rounded = (value, digits = 3) =>
  Number(value.toPrecision(Math.abs(value) < 100 ? digits : 3)).toLocaleString("en");

function inUnits(units, value, least, digits) {
  const [size, name] = unitFor(units, value, least);
  return `${rounded(value / size, digits)} ${name}`;
}

const sizeText = (bytes) => bytes === null ? "-" : inUnits(SIZE_UNITS, bytes, 1);
const timeText = (seconds) => inUnits(TIME_UNITS, seconds, 2, 2);
const greatest = (values) => values.reduce((a, b) => Math.max(a, b), 0);

function add(parent, tag, text) {
  return parent.appendChild(Object.assign(document.createElement(tag), {textContent: text ?? ""}));
}

function draw(id, type, chartData, scales, tooltip) {
  element(id).hidden = false;
  const canvas = element(id).querySelector("canvas");
  Chart.getChart(canvas)?.destroy();
  // A dashed border would make a legend's box ragged.
  const generateLabels = (chart) => Chart.defaults.plugins.legend.labels.generateLabels(chart)
    .map((label) => ({...label, lineDash: []}));
  const labels = {boxWidth: 14, filter: (item) => item.text !== "", generateLabels};
  new Chart(canvas, {
    type,
    data: chartData,
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: {mode: "nearest", intersect: false},
      elements: {point: {radius: 0}},
      scales,
      plugins: {legend: {position: "bottom", labels}, tooltip: {callbacks: tooltip}},
    },
  });
}

// Axes count in their unit, so that ticks fall on round numbers of it.
function sizeAxis(mostBytes, stacked) {
  const [size, name] = unitFor(SIZE_UNITS, mostBytes, 3);
  return {
    size,
    scale: {stacked, min: 0, title: {display: true, text: name}},
    label: (item) => `${item.dataset.label || "Range"}: ${sizeText(item.parsed.y * size)}`,
  };
}

// Each line is a Chart.js data set whose `data` holds [seconds, bytes], or null for a break.
function drawOverTime(id, lines, y) {
  const end = greatest(lines.flatMap((line) => line.data.map((point) => point?.[0] ?? 0)));
  const [seconds, timeName] = unitFor(TIME_UNITS, end, 4);
  const toPoint = (point) => point ? {x: point[0] / seconds, y: point[1] / y.size} : {x: 0, y: null};
  const datasets = lines.map((line) => ({...line, data: line.data.map(toPoint)}));
  const title = {display: true, text: `${timeName} from the start`};
  const x = {type: "linear", min: 0, max: end / seconds, ticks: {includeBounds: false}, title};
  draw(id, "line", {datasets}, {x, y: y.scale},
    {label: y.label, title: ([item]) => `After ${timeText(item.parsed.x * seconds)}`});
}

function addTable(parent, headings, rows) {
  parent.replaceChildren();
  const table = add(parent, "table");
  for (const cells of [headings, ...rows]) {
    const row = add(table, "tr");
    for (const cell of cells) add(row, cells === headings ? "th" : "td", cell ?? "-");
  }
}

const makeLine = (label, points, colour, more) =>
  ({label, data: points, borderColor: colour, backgroundColor: colour, borderWidth: 2, ...more});

Object.assign(Chart.defaults, {color: theme("quiet"), borderColor: theme("rule")});

