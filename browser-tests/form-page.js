// Stock JSON Forms with its Material renderers. It knows nothing of nodetype.
import { createAjv } from "@jsonforms/core";
import { materialCells, materialRenderers } from "@jsonforms/material-renderers";
import { JsonForms } from "@jsonforms/react";
import { createElement } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";

const [main, output] = ["main", "output"].map((tag) => document.body.appendChild(document.createElement(tag)));
const root = createRoot(main);
output.hidden = true;

/**
 * Draws a form in place of the last, and keeps its data and errors as JSON in `<output>`.
 * @param {Pick<import("@jsonforms/react").JsonFormsInitStateProps, "schema" | "uischema" | "data">} files
 */
function draw(files) {
  flushSync(() => root.render(null));
  output.textContent = "";
  const form = createElement(JsonForms, {
    ...files,
    renderers: materialRenderers,
    cells: materialCells,
    ajv: createAjv({ useDefaults: true }),
    onChange: ({ data, errors }) => {
      output.textContent = JSON.stringify({ data, errors: errors?.length });
    },
  });
  root.render(form);
}

Object.assign(window, { draw });
