// Fills in compare_page.html from the data that compare_page.c appends.
const OUTCOMES = {
  better: ["The change helped", "good"],
  worse: ["The change made it worse", "bad"],
  mixed: ["The change helped in part", "unsure"],
  unchanged: ["No clear change", "unsure"],
  unknown: ["Too little data to compare", "unsure"],
};

const [title, tone] = OUTCOMES[data.outcome];
document.title = `${data.outcome}: ${data.before.file} and ${data.after.file}`;
element("source").textContent = `Comparison by tine of ${data.before.file} and ${data.after.file}`;
element("verdict").style.setProperty("--tone", `var(--${tone})`);
element("title").textContent = title;
element("summary").textContent = data.summary;
addTable(element("measures"), ["Measure", "Before", "After", "Change", "95% interval", "Outcome"],
  Object.values(data.measures).filter((row) => (row.before ?? row.after) !== null).map((row) => [
    row.title, sizeText(row.before), sizeText(row.after), sizeText(row.change),
    row.change_low === null ? "-" : `${sizeText(row.change_low)} to ${sizeText(row.change_high)}`,
    row.outcome,
  ]));
for (const [label, side] of [["Before", data.before], ["After", data.after]])
  add(element("notes"), "li", `${label}: '${side.series}' in ${side.file} (${side.verdict}).`);
for (const note of data.notes) add(element("notes"), "li", note);
for (const id of ["timeline", "shared", "free"]) {
  const lines = ["Before", "After"].map((label, side) =>
    makeLine(label, data.lines[side][id], COLOURS[1 - side]));
  const sizes = lines.flatMap((line) => line.data.map((point) => point[1]));
  if (sizes.length > 0) drawOverTime(id, lines, sizeAxis(greatest(sizes), false));
}
