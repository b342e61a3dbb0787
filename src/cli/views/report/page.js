// Fills in page.html from the data that page.c appends.
const trend = data.trend;
const VERDICTS = {
  "leak": ["This is a leak", "bad",
    "The growth shows no sign of slowing. Restarting buys time; the evidence below says more."],
  "warm-up": ["This is warm-up, not a leak", "good",
    "Servers grow while code loads and caches fill. Leave room for the size forecast below."],
  "flat": ["Memory is flat: no leak", "good", "It moves only as much as noise and cycles explain."],
  "too-short": ["Too short to tell", "unsure",
    "Seen briefly, harmless warm-up looks like a leak. Keep recording, without a restart."],
};

function drawSeries(series, measurements) {
  const column = (index) => measurements.forecast.map((row) => [row[0], row[index]]);
  const tone = theme(VERDICTS[series.verdict][1]);
  const lines = [
    makeLine("Fit", measurements.fit, theme("text"), {borderWidth: 1.5}),
    makeLine("Measured", measurements.measured, `${COLOURS[0]}99`,
      {borderWidth: 3, pointRadius: series.samples < 40 ? 3 : 0}),
    makeLine("Forecast", column(1), tone, {borderDash: [6, 4]}),
    makeLine("", column(2), "transparent"),
    makeLine("Likely range", column(3), "#8a97a840", {fill: "-1", borderWidth: 0}),
  ];
  const spikes = series.spikes.filter((spike) => spike.peak_bytes)
    .map((spike) => [spike.time_s - data.origin_s, spike.peak_bytes]);
  if (spikes.length > 0)
    lines.push(makeLine("Spikes", spikes, COLOURS[4], {showLine: false, pointRadius: 3}));
  const points = lines.flatMap((one) => one.data).filter(Boolean);
  const most = greatest(points.map((point) => point[1])), limit = series[`limit_${series.unit}`];
  if (limit && limit < 2.5 * most) {
    const ends = [0, greatest(points.map((point) => point[0]))];
    lines.push(makeLine("Limit", ends.map((time) => [time, limit]), COLOURS[1]));
  }
  drawOverTime("timeline", lines, series.unit === "bytes" ? sizeAxis(most, false) : {
    size: 1,
    scale: {min: 0, title: {display: true, text: "%"}},
    label: (item) => `${item.dataset.label || "Range"}: ${rounded(item.parsed.y)}%`,
  });
}

function drawStack(id, stack, largestFirst) {
  const layers = Object.entries(stack?.layers ?? {}).filter(([, sizes]) => greatest(sizes) > 0);
  if (layers.length === 0) return;
  if (largestFirst) layers.sort((a, b) => greatest(b[1]) - greatest(a[1]));
  const total = (some) => stack.times.map((_, i) => some.reduce((sum, one) => sum + one[1][i], 0));
  const most = greatest(total(layers));
  const shown = layers.filter(([, sizes]) => !largestFirst || greatest(sizes) > most / 100).slice(0, 6);
  if (shown.length < layers.length) shown.push(["other", total(layers.slice(shown.length))]);
  drawOverTime(id, shown.map(([label, sizes], i) => ({
    label,
    data: sizes.map((bytes, step) => [stack.times[step], bytes]),
    fill: i === 0 ? "origin" : "-1",
    backgroundColor: COLOURS[i],
    borderWidth: 0,
  })), sizeAxis(most, true));
}

// Each worker counts the objects that it inherited, so a sum would count them many times.
function averagePerProcess(stack) {
  const {processes, ...layers} = stack?.layers ?? {};
  for (const name in layers) layers[name] = layers[name].map((bytes, i) => bytes / (processes[i] || 1));
  return {...stack, layers};
}

function drawWorkers(workers) {
  if (!workers?.length) return;
  const y = sizeAxis(greatest(workers.map((one) => one.private_bytes + one.shared_bytes)), true);
  const bars = (label, key, backgroundColor) =>
    ({label, backgroundColor, maxBarThickness: 60, data: workers.map((one) => one[key] / y.size)});
  draw("workers", "bar", {
    labels: workers.map((one) => one.main ? "main" : `pid ${one.pid}`),
    datasets: [bars("Private", "private_bytes", COLOURS[1]), bars("Shared", "shared_bytes", COLOURS[0])],
  }, {x: {stacked: true, grid: {display: false}}, y: y.scale}, {
    label: y.label,
    title: ([{dataIndex}]) => `${workers[dataIndex].name}, pid ${workers[dataIndex].pid}`,
  });
}

function drawPauses(pauses) {
  if (!pauses?.count) return;
  draw("pauses", "bar", {
    labels: pauses.percentiles.map(([share, seconds]) =>
      [share === 100 ? "longest" : `${share}%`, `${rounded(seconds * 1000)} ms`]),
    datasets: [{
      label: `${pauses.count.toLocaleString("en")} pauses`,
      data: pauses.percentiles.map(([, seconds]) => seconds * 1000),
      backgroundColor: COLOURS[2],
      maxBarThickness: 60,
    }],
  }, {x: {grid: {display: false}}, y: {title: {display: true, text: "milliseconds"}}},
  {label: (item) => `${rounded(item.parsed.y)} ms`});
}

function showStatistics(series) {
  element("statistics").replaceChildren();
  const addStatistic = (name, value, detail) => {
    const group = add(element("statistics"), "div");
    add(group, "dt", name);
    add(add(group, "dd", value), "small", detail);
  };
  const unit = series.unit, format = unit === "bytes" ? sizeText : (value) => `${rounded(value)}%`;
  const addInterval = (name, sizes) => sizes &&
    addStatistic(name, format(sizes.estimate), `${format(sizes.low)} to ${format(sizes.high)}`);
  addStatistic("Now", format(series[`current_${unit}`]));
  if (series.spike_count > 0) addStatistic("Peak", format(series[`peak_${unit}`]));
  if (series.verdict === "leak") addInterval("Leak each hour", series[`leak_${unit}_per_hour`]);
  if (series.watch_longer_s) addStatistic("Watch for another", timeText(series.watch_longer_s));
  if (series.horizon_s === null) return;
  const horizon = series[`after_week_${unit}`] ? "a week" : timeText(series.horizon_s);
  addInterval("In a day", series[`after_day_${unit}`]);
  addInterval(`In ${horizon}`, series[`after_horizon_${unit}`]);
  const limit = series[`limit_${unit}`], left = series.time_to_limit_s;
  if (series.is_available_memory && left !== null) addStatistic("Runs out", `in ${timeText(left)}`);
  if (!limit) return;
  addStatistic(`Reaches ${format(limit)}`,
    left === null ? "not expected" : left ? `in ${timeText(left)}` : "already");
  if (series.instances !== null)
    addStatistic("Instances that fit", String(series.instances), `for ${horizon}`);
}

function showTable(id, headings, rows) {
  element(id).hidden = rows.length === 0;
  addTable(element(id).querySelector("div"), headings, rows);
}

function showSpikes(series) {
  const largest = series.spikes.toSorted((a, b) => b.rise_bytes - a.rise_bytes).slice(0, 10);
  showTable("spikes", ["Time", "PID", "Peak", "Above level"],
    series.spikes.filter((spike) => largest.includes(spike))
      .map((spike) => [spike.time, spike.pid, spike.peak, spike.rise]));
}

function showFindings() {
  element("findings").hidden = trend.findings.length === 0;
  for (const finding of trend.findings) {
    add(element("findings"), "h3", finding.title);
    add(element("findings"), "p", `${finding.evidence} ${finding.advice}`);
  }
  showTable("endpoints", ["Endpoint", "Requests", "Growth", "Per request"],
    (trend.endpoints ?? []).slice(0, 10).map((one) =>
      [one.endpoint, one.requests, sizeText(one.growth_bytes), sizeText(one.bytes_per_request)]));
}

function showSeries(index) {
  const series = trend.series[index], [title, tone, advice] = VERDICTS[series.verdict];
  element("verdict").style.setProperty("--tone", `var(--${tone})`);
  element("title").textContent = title;
  element("name").textContent = series.name;
  element("summary").textContent = series.summary;
  element("advice").textContent = series.killer?.needed_bytes
    ? `Something restarts it at ${sizeText(series.killer.at_bytes)}, before it can level off. ` +
      `Raise that limit above ${sizeText(series.killer.needed_bytes)}.`
    : advice;
  showStatistics(series);
  element("evidence").replaceChildren();
  for (const line of [...trend.notes, ...series.evidence]) add(element("evidence"), "li", line);
  showSpikes(series);
  drawSeries(series, data.charts[index]);
}

document.title = `${trend.series[data.headline].verdict}: ${data.file}`;
const start = data.start_s === null ? "" :
  `, from ${new Date(data.start_s * 1000).toISOString().slice(0, 16).replace("T", " ")}`;
element("source").textContent = `Memory report by tine on ${data.file}${start}`;
for (const series of trend.series) add(element("series"), "option", `${series.name}: ${series.verdict}`);
element("choice").hidden = trend.series.length < 2;
element("series").selectedIndex = data.headline;
element("series").onchange = (event) => showSeries(event.target.selectedIndex);
showSeries(data.headline);
showFindings();
drawWorkers(data.workers);
drawStack("regions", data.regions, true);
drawStack("generations", averagePerProcess(data.generations), false);
drawPauses(data.pauses);
