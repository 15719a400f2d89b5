// Draws vertices with Cytoscape.js. Labels are painted on a canvas, so no name is ever read as markup.
/* exported Canvas, colourOf */

const TYPES = [...new Set(OUTLINE.map((node) => node.type))].sort();
const FONT = "system-ui, sans-serif";
const FONT_SIZE = 13;
/** Below this zoom a label cannot be read. */
const READABLE = 0.6;
const LAYOUT = {
  name: "dagre",
  rankDir: "LR",
  nodeSep: 14,
  edgeSep: 8,
  rankSep: 70,
  fit: false,
  useDagreEdgeControlPoints: true,
};

/**
 * @param {Outline} node
 * @returns {string} A colour for its type, far from those of the types beside it. Red is left to errors.
 */
function colourOf(node) {
  return `hsl(${30 + ((180 + TYPES.indexOf(node.type) * 107) % 280)}, 55%, 50%)`;
}

class Canvas {
  /**
   * @param {HTMLElement} container
   * @param {(picked: Vertex) => void} onPick
   */
  constructor(container, onPick) {
    this.view = cytoscape({ container, minZoom: 0.02, maxZoom: 3, autounselectify: true, style: Canvas.#style() });
    this.ruler = document.createElement("canvas").getContext("2d");
    this.view.on("tap", "node", (event) => onPick(event.target.scratch("vertex")));
    this.view.on("mouseover mouseout", "node", (event) => {
      const isOver = event.type === "mouseover";
      event.target.connectedEdges().toggleClass("near", isOver);
      container.style.cursor = isOver ? "pointer" : "";
    });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.view.style(Canvas.#style()));
  }

  /**
   * Replaces the picture.
   * @param {Vertex[]} vertices
   * @param {Vertex} [focus]
   */
  draw(vertices, focus) {
    const shown = new Set(vertices);
    const edges = vertices.flatMap((child) =>
      child.parents
        .filter((parent) => shown.has(parent))
        .map((parent) => ({ data: { source: parent.id, target: child.id } })),
    );
    this.view.elements().remove();
    this.view.add([...vertices.map((vertex) => this.#box(vertex, vertex === focus)), ...edges]);
    this.view.layout(LAYOUT).run();
    // Straight lines would run behind other boxes, and seem to end there.
    this.view.edges().addClass("routed");
    this.fit();
    if (focus && this.view.zoom() < READABLE) {
      this.view.zoom(READABLE);
      this.view.center(this.view.getElementById(focus.id));
    }
  }

  /** Shows the whole picture, without blowing up a small one. */
  fit() {
    this.view.resize().fit(undefined, 30);
    this.view.zoom(Math.min(this.view.zoom(), 1.2));
    this.view.center();
  }

  /** @param {number} factor */
  zoomBy(factor) {
    const renderedPosition = { x: this.view.width() / 2, y: this.view.height() / 2 };
    this.view.zoom({ level: this.view.zoom() * factor, renderedPosition });
  }

  /**
   * @param {Vertex} vertex
   * @param {boolean} isFocus
   * @returns {cytoscape.ElementDefinition}
   */
  #box(vertex, isFocus) {
    const { id, title, subtitle, node, query } = vertex;
    const width = Math.max(this.#widthOf(title), this.#widthOf(subtitle)) + 24;
    const states = { focus: isFocus, broken: node.broken && !query, disabled: node.disabled && !query };
    return {
      data: { id, label: `${title}\n${subtitle}`, colour: colourOf(node), width },
      classes: Object.entries(states).flatMap(([state, holds]) => (holds ? [state] : [])),
      scratch: { vertex },
    };
  }

  /** @param {string} text */
  #widthOf(text) {
    return this.ruler ? Object.assign(this.ruler, { font: `${FONT_SIZE}px ${FONT}` }).measureText(text).width : 0;
  }

  /** @returns {cytoscape.StylesheetJson} */
  static #style() {
    const theme = (/** @type {string} */ name) => getComputedStyle(document.body).getPropertyValue(name).trim();
    const label = { label: "data(label)", color: theme("--text"), "font-family": FONT, "font-size": FONT_SIZE };
    const line = (/** @type {string} */ colour) => ({ "line-color": colour, "target-arrow-color": colour });
    return [
      {
        selector: "node",
        style: {
          ...label,
          "text-wrap": "wrap",
          "text-valign": "center",
          "line-height": 1.3,
          shape: "round-rectangle",
          width: "data(width)",
          height: 46,
          "background-color": "data(colour)",
          "background-opacity": 0.16,
          "border-color": "data(colour)",
          "border-width": 1.5,
        },
      },
      { selector: ".focus", style: { "border-width": 4, "background-opacity": 0.35 } },
      { selector: ".broken", style: { "border-color": theme("--error"), "border-style": "dashed", "border-width": 3 } },
      { selector: ".disabled", style: { opacity: 0.5 } },
      { selector: "edge", style: { ...line(theme("--edge")), width: 1.2, "target-arrow-shape": "triangle" } },
      {
        selector: ".routed",
        style: {
          "curve-style": "unbundled-bezier",
          "source-endpoint": "50% 0",
          "target-endpoint": "-50% 0",
          "control-point-weights": (edge) => edge.scratch("controlPointWeights"),
          "control-point-distances": (edge) => edge.scratch("controlPointDistances"),
        },
      },
      { selector: ".near", style: { ...line(theme("--accent")), width: 2.5, "z-index": 1 } },
    ];
  }
}
