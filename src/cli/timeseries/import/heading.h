// What the words of a column's heading, or of a series' name, say about its values.
#pragma once

typedef struct {
  bool time;           // "Time", "timestamp", "elapsed"
  bool elapsed;        // Counted from the start.
  bool date;           // "date", "day"
  bool label;          // Tells series apart: "host", "pod", "pid"
  bool names_memory;   // "rss", "heap", "memory"
  bool memory;         // That, or only a unit of size or a word such as "used".
  bool resident;       // The process's own total: "rss", "pss"
  bool part;           // A part of that: "swap", "heap"
  bool not_usage;      // Memory, but not what is in use: "virtual", "limit"
  bool available;      // It falls as usage rises: "free", "available"
  bool excludes_cache; // "free", which falls as the page cache fills.
  bool total;          // A capacity, if it is constant.
  bool percent;        // "%", "utilization"
  bool other;          // Probably not memory: "threads", "read"
  bool other_resource; // Never memory, whatever its unit: "cpu", "io", "pid"
  double bytes;        // The unit that it names, or 0.
  double seconds;
} Heading;

Heading heading_read(const char *text);
