// The first page: a search beside the graph. The address holds what is in focus, so links and history work.
/* global NODES, Canvas, colourOf, findVertex, neighbourhood, overview, pageOf, search */

const MOST_RESULTS = 300;
const ZOOM_STEP = 1.4;

const queryBox = /** @type {HTMLInputElement} */ (byId("query"));
const canvas = new Canvas(byId("graph"), pick);

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * A group is listed, what is in focus already is opened, and anything else comes into focus.
 * @param {Vertex} picked
 */
function pick(picked) {
  if (picked.query) {
    queryBox.value = picked.query;
    showResults();
  } else {
    location.assign(location.hash === `#${picked.id}` ? pageOf(picked) : `#${picked.id}`);
  }
}

function showResults() {
  const { best, count } = search(queryBox.value, MOST_RESULTS);
  const total = counted(count, queryBox.value.trim() ? "result" : "node");
  byId("count").textContent = count > best.length ? `The first ${best.length} of ${total}` : total;
  byId("results").replaceChildren(...best.map(resultItem));
  markFocus();
}

/** @param {Vertex} found */
function resultItem({ id, title, subtitle, node, position }) {
  const anchor = Object.assign(document.createElement("a"), { href: `#${id}`, textContent: title });
  const textContent = position === undefined ? subtitle : `column of ${subtitle}`;
  anchor.append(Object.assign(document.createElement("span"), { className: "quiet", textContent }));
  anchor.style.borderColor = colourOf(node);
  const item = document.createElement("li");
  item.append(anchor);
  return item;
}

function markFocus() {
  for (const anchor of byId("results").querySelectorAll("a")) {
    anchor.setAttribute("aria-current", String(anchor.hash === location.hash));
  }
}

function showGraph() {
  const focus = findVertex(location.hash.slice(1));
  byId("open").hidden = byId("all").hidden = !focus;
  byId("description").textContent = focus?.position === undefined ? (focus?.node.description ?? "") : "";
  markFocus();
  if (focus) {
    showLineage(focus);
  } else {
    showOverview();
  }
}

function showOverview() {
  const vertices = overview();
  const hint = vertices === NODES ? ". Click one to see its lineage." : ", in groups. Click one to list its nodes.";
  byId("heading").textContent = "Whole project";
  byId("summary").textContent = counted(NODES.length, "node") + hint;
  canvas.draw(vertices);
}

/** @param {Vertex} focus */
function showLineage(focus) {
  const { vertices, upstream, downstream } = neighbourhood(focus);
  const [isNode, others] = [focus.position === undefined, vertices.length - 1];
  const noun = isNode ? "node" : "column";
  const reach = `${counted(upstream, noun)} upstream, ${downstream.toLocaleString("en")} downstream`;
  byId("heading").textContent = isNode ? focus.title : `${focus.node.name}.${focus.title}`;
  byId("summary").textContent = others < upstream + downstream ? `${reach}. The nearest ${others} are drawn.` : reach;
  byId("open").setAttribute("href", pageOf(focus));
  canvas.draw(vertices, focus);
}

queryBox.value ||= new URLSearchParams(location.search).get("q") ?? "";
queryBox.addEventListener("input", showResults);
byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  byId("results").querySelector("a")?.click();
});
byId("zoom-in").addEventListener("click", () => canvas.zoomBy(ZOOM_STEP));
byId("zoom-out").addEventListener("click", () => canvas.zoomBy(1 / ZOOM_STEP));
byId("fit").addEventListener("click", () => canvas.fit());
addEventListener("hashchange", showGraph);
showResults();
showGraph();
