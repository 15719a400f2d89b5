// The files in schemas/, drawn by stock JSON Forms with the network off.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { build } from "esbuild";
import { folderWith, launch, nodetype, screenshot } from "./support.js";

/** @param {string} file */
const generated = (file) => JSON.parse(readFileSync(new URL(`../schemas/${file}`, import.meta.url), "utf8"));

/** @type {{name: string, schema: string, ui: string}[]} */
const TYPES = generated("index.json").types;
/** Only makes the form fit one picture. */
const STYLE = "main { columns: 3 } .MuiCard-root { break-inside: avoid } main .MuiFormControl-root { margin-top: 12px }";

/** @type {import("playwright-core").Browser} */
let browser;
/** @type {import("playwright-core").Page} */
let page;
/** @type {string[]} */
const complaints = [];

before(async () => {
  const entry = join(import.meta.dirname, "form-page.js");
  const bundle = await build({ entryPoints: [entry], bundle: true, minify: true, write: false });
  browser = await launch();
  page = await browser.newPage({ offline: true, viewport: { width: 1300, height: 700 } });
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => ["warning", "error"].includes(message.type()) && complaints.push(message.text()));
  await page.addScriptTag({ content: bundle.outputFiles[0].text });
  await page.addStyleTag({ content: STYLE });
});
afterEach(() => assert.deepEqual(complaints.splice(0), []));
after(() => browser.close());

/**
 * @param {string} name
 * @param {object} data
 */
async function drawForm(name, data) {
  const type = TYPES.find((known) => known.name === name);
  assert.ok(type);
  const files = { schema: generated(type.schema), uischema: generated(type.ui), data };
  await page.evaluate((given) => Reflect.get(window, "draw")(JSON.parse(given)), JSON.stringify(files));
  await page.waitForSelector("output:not(:empty)", { state: "attached" });
}

/**
 * Waits until the form shows some labels and lacks others.
 * @param {{shown?: string[], hidden?: string[]}} labels
 */
async function expectLabels({ shown = [], hidden = [] }) {
  /** @param {string} label */
  const find = (label) => page.getByText(label, { exact: true }).first();
  await Promise.all(shown.map((label) => find(label).waitFor({ state: "visible" })));
  await Promise.all(hidden.map((label) => find(label).waitFor({ state: "hidden" })));
}

/**
 * @param {string} label
 * @param {string} choice
 */
async function choose(label, choice) {
  await page.getByRole("combobox", { name: label }).click();
  await page.getByRole("option", { name: choice, exact: true }).click();
  await page.getByRole("listbox", { includeHidden: true }).waitFor({ state: "detached" });
}

test("options appear and vanish with those that they depend on", async () => {
  await drawForm("dimension", { business_key: ["ID"] });
  await expectLabels({ shown: ["Unmatched Records"], hidden: ["DML Column", "Allow Empty Source", "Type 2"] });

  await choose("Delete Strategy", "Soft delete");
  await expectLabels({ shown: ["DML Column", "Delete Value"], hidden: ["Unmatched Records"] });
  await choose("Delete Strategy", "No delete");
  await choose("Unmatched Records", "Hard delete");
  await expectLabels({ shown: ["Allow Empty Source"], hidden: ["DML Column"] });
  await choose("Unmatched Records", "No delete");

  // A field shows its description only in focus, so the form may move between a mouse's press and its release.
  const distinct = page.locator("label").filter({ hasText: /^Distinct$/ }).locator("input");
  await distinct.press("Space");
  await expectLabels({ hidden: ["Group By All"] });
  await distinct.press("Space");
  await expectLabels({ shown: ["Group By All", "Exclude From Merge"] });

  await page.getByRole("button", { name: "Add to Last Modified" }).press("Enter");
  await expectLabels({ shown: ["Type 2"], hidden: ["Exclude From Merge"] });

  await choose("Create As", "View");
  await expectLabels({ shown: ["Override SQL", "Business Keys"], hidden: ["Pre-SQL", "Type 2", "Deletes"] });
});

test("what the form gives is a config that the product accepts", async () => {
  await drawForm("dimension", { business_key: ["ID"], change_tracking: ["CITY"] });
  await choose("Delete Strategy", "Soft delete");
  await page.getByLabel("DML Column").fill("OPERATION");
  await page.waitForFunction(() => document.querySelector("output")?.textContent?.includes("OPERATION"));
  await screenshot(page, "dimension-form");

  const { data: config, errors } = JSON.parse((await page.locator("output").textContent()) ?? "");
  assert.deepEqual([errors, config.delete_strategy], [0, "soft_delete"]);
  const columns = ["ID", "CITY", "OPERATION"].map((name) => ({ name, type: "VARCHAR" }));
  const project = folderWith({
    "nodetype.yml": "name: forms",
    "nodes/CUSTOMERS.yml": JSON.stringify({ type: "source", columns }),
    "nodes/DIM_CUSTOMER.yml": JSON.stringify({ type: "dimension", from: "CUSTOMERS", config }),
  });
  assert.deepEqual(JSON.parse(nodetype("-C", project, "--format", "json", "check")).errors, []);
});

test("every type's form has a renderer for each option", async () => {
  for (const { name } of TYPES) {
    await drawForm(name, {});
    assert.doesNotMatch(await page.locator("main").innerText(), /No applicable/, name);
  }
});
