// Draws status.json. Whatever comes from there enters the page as a text node, never as markup.

const PERIOD_MS = 2000;
const PATIENCE_MS = 10000;

function fill(node, attributes, children) {
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const show = (id, ...children) => document.getElementById(id).replaceChildren(...children);
const line = (text, kind = "") => html("p", { class: kind }, text);

/** A heading that starts with ">" is that of a column of figures. */
function table(heads, rows) {
  const cell = (tag) => (content, at) => html(tag, { class: heads[at].startsWith(">") ? "figure" : "" }, content);
  const top = html("tr", {}, ...heads.map((head) => head.replace(">", "")).map(cell("th")));
  return html("table", {}, top, ...rows.map((row) => html("tr", {}, ...row.map(cell("td")))));
}

function scaled(value, units) {
  if (value === null) return "–";
  const [size, name] = units.findLast(([size]) => value >= size) ?? units[0];
  return `${Number((value / size).toPrecision(3))} ${name}`;
}
const bytes = (value) => scaled(value, ["B", "KiB", "MiB", "GiB", "TiB"].map((name, at) => [1024 ** at, name]));
const nanos = (value) => scaled(value, [[1e3, "µs"], [1e6, "ms"], [1e9, "s"]]);
const seconds = (value) => scaled(value, [[1, "s"], [60, "min"], [3600, "h"], [86400, "d"]]);
const count = (value) => Math.round(value).toLocaleString("en");
const percent = (share) => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);
const progress = (label, done, total) => [line(label), html("progress", { value: done, max: total || 1, "aria-label": label })];

function drawRing({ nodes, ring, host_id }) {
  // The golden angle keeps neighbouring hues apart, however many there are.
  const colour = (node) => `oklch(0.66 0.14 ${250 - 137.5 * nodes.indexOf(node)})`;
  const byId = new Map(nodes.map((node) => [node.host_id, node]));
  const arcs = ring.flatMap(([end, id], at) => {
    const node = byId.get(id);
    const start = at ? ring[at - 1][0] : ring.at(-1)[0] - 1;
    const dashes = { pathLength: 1, "stroke-dasharray": `${end - start} ${1 - end + start}`, "stroke-dashoffset": -start };
    const look = node && { r: 90, stroke: colour(node), class: node.up ? "" : "down" };
    return node ? [svg("circle", { ...look, ...dashes }, svg("title", {}, node.address))] : [];
  });
  const up = nodes.filter((node) => node.up).length;
  show("ring", ...arcs, svg("text", { class: "total" }, `${up} of ${nodes.length}`), svg("text", { y: 18 }, "nodes up"));

  const rows = nodes.map((node) => {
    const swatch = svg("svg", { class: "swatch", viewBox: "0 0 1 1" }, svg("rect", { width: 1, height: 1, fill: colour(node) }));
    const name = html("span", {}, swatch, node.address, node.host_id === host_id ? " (this node)" : "");
    const state = html("span", { class: node.up ? "good" : "bad" }, node.up ? "Up" : "Down", node.state === "normal" ? "" : `, ${node.state}`);
    return [name, state, node.data_center, node.rack, count(node.tokens.length), percent(node.owns), bytes(node.load_bytes)];
  });
  show("nodes", table(["Node", "State", "Data centre", "Rack", ">Tokens", ">Owns", ">Load"], rows));
}

/** From 1 µs to 10 s, on a logarithmic axis. */
function histogram(buckets) {
  const x = (value) => 20 + 60 * Math.min(7, Math.max(0, Math.log10(value) - 3));
  const most = Math.max(...buckets.map(([, count]) => count));
  const axis = [3, 4, 5, 6, 7, 8, 9, 10].map((power) => 10 ** power).flatMap((tick) => [
    svg("line", { x1: x(tick), x2: x(tick), y2: 36 }),
    svg("text", { x: x(tick), y: 47 }, nanos(tick)),
  ]);
  const bars = buckets.map(([bound, requests]) => {
    const height = Math.max(1, (34 * requests) / most);
    const title = svg("title", {}, `${count(requests)} up to ${nanos(bound)}`);
    return svg("rect", { x: x(bound) - 4.5, width: 4.5, y: 36 - height, height }, title);
  });
  return svg("svg", { class: "histogram", viewBox: "0 0 460 50" }, ...axis, ...bars);
}

function drawLatencies(status, before) {
  const elapsed = before && (status.at - before.at) / 1000;
  const rows = status.latencies.map((it, at) => {
    const rate = before ? count(Math.max(0, it.count - before.latencies[at].count) / elapsed) : "–";
    return [it.kind, count(it.count), rate, nanos(it.p50), nanos(it.p99), nanos(it.max), histogram(it.buckets)];
  });
  show("latencies", table(["Kind", ">Since start", ">Per second", ">Median", ">99%", ">Max", "Distribution"], rows));
  const errors = Object.entries(status.errors).filter(([, n]) => n).map(([name, n]) => `${count(n)} ${name}`);
  show("errors", `Errors since the start: ${errors.join(", ") || "none"}. Slow queries: ${count(status.slow_queries)}.`);
}

function drawCompaction({ running, pending, completed, compacted_bytes, flushes, pending_flushes }) {
  const bars = running.flatMap((it) => {
    const label = `${it.keyspace}.${it.table}: ${bytes(it.completed_bytes)} of ${bytes(it.total_bytes)} in ${it.sstables} SSTables`;
    return progress(label, it.completed_bytes, it.total_bytes);
  });
  show(
    "compaction",
    ...(bars.length ? bars : [line("None is running.")]),
    ...(pending.length ? [line(`Waiting: ${pending.slice(0, 10).join(", ")}${pending.length > 10 ? ", …" : ""}`)] : []),
    line(`Compactions done: ${count(completed)}, of ${bytes(compacted_bytes)}.`, "quiet"),
    line(`Flushes done: ${count(flushes)}. Waiting: ${count(pending_flushes)}.`, "quiet"),
  );
}

function drawMovement(movement) {
  if (!movement) return show("movement");
  const bars = movement.nodes.flatMap(({ address, progress: it }) => {
    if (!it) return [line(`${address} does not answer.`, "bad")];
    const { parts, parts_done, bytes: copied } = it.tally;
    const label = `${address}: ${count(parts_done)} of ${count(parts)} ranges, ${bytes(copied)}`;
    return [...(it.done ? [line(`${address}: done`)] : progress(label, parts_done, parts)), ...(it.problem ? [line(it.problem, "bad")] : [])];
  });
  show("movement", line(`Under way: ${movement.description} (${movement.copying ? "copying" : "making ready"})`), ...bars);
}

function drawRepair(repair) {
  if (!repair) return show("repair", line("A single node needs none."));
  const { rounds, repaired_before, under_way: round, held_back } = repair;
  const label = round && `This round: ${count(round.parts_done)} of ${count(round.parts)} ranges, ${count(round.mended)} rows mended`;
  show(
    "repair",
    ...(round ? progress(label, round.parts_done, round.parts) : [line("No round is running.")]),
    ...held_back.map((reason) => line(`Held back: ${reason}`, "bad")),
    line(`Rounds done: ${count(rounds)}.`, "quiet"),
    ...(repaired_before ? [line(`Deletions before ${repaired_before} have reached every replica.`, "quiet")] : []),
  );
}

function drawTables({ count: all, busiest }) {
  const rows = busiest.map((it) => [
    html("div", {}, it.name, html("div", { class: "quiet comment" }, it.comment)),
    ...[count(it.reads), nanos(it.read_p99), count(it.writes), nanos(it.write_p99)],
    ...[count(it.sstables), bytes(it.disk_bytes), bytes(it.memtable_bytes)],
  ]);
  const heads = ["Table", ">Reads", ">99%", ">Writes", ">99%", ">SSTables", ">On disk", ">In memory"];
  show("table-count", all > rows.length ? `the busiest ${rows.length} of ${count(all)}` : "");
  show("tables", all ? table(heads, rows) : line("There are none yet."));
}

function drawHealth(trouble, isStale) {
  show("health", html("span", { class: trouble ? "bad" : "good" }, trouble ?? "Healthy"));
  document.querySelector("main").classList.toggle("stale", isStale);
}

function draw(status, before) {
  document.title = `${status.cluster} · Helenus`;
  show("cluster", status.cluster);
  const about = [status.address, `Helenus ${status.version}`, `up ${seconds(status.uptime_seconds)}`];
  show("about", [...about, `connections: ${count(status.connections)}`].join(" · "));
  drawHealth(status.trouble, false);
  drawRing(status);
  drawMovement(status.movement);
  drawLatencies(status, before);
  drawCompaction(status.compaction);
  drawRepair(status.repair);
  drawTables(status.tables);
}

for (let before; ; await new Promise((resolve) => setTimeout(resolve, PERIOD_MS))) {
  const asked = fetch("status.json", { signal: AbortSignal.timeout(PATIENCE_MS) });
  const status = await asked.then((response) => response.json()).catch(() => undefined);
  if (status) draw(Object.assign(status, { at: performance.now() }), before);
  else drawHealth("The node does not answer", true);
  before = status;
}
