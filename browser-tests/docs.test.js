// The site that `nodetype docs` writes, opened from its files with the network off.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { folderWith, launch, nodetype, screenshot } from "./support.js";

/** @typedef {import("playwright-core").Page} Page */

const MARKUP = `</script><img src=x onerror="throw 1"><b>bold</b> &amp; <!-- "it's" \\`;
const SHOP = [
  { name: "ORDERS", type: "source", columns: typed({ ID: "INT", CUSTOMER: "INT", AMOUNT: "NUMBER(9,2)" }) },
  { name: "CUSTOMERS", type: "source", description: "Who has paid", columns: typed({ ID: "INT", TOWN: "TEXT" }) },
  { name: "STG_CUSTOMER", type: "work", from: "CUSTOMERS", columns: ["ID", { name: "CITY", expr: "UPPER(TOWN)" }] },
  {
    name: "DIM_CUSTOMER",
    type: "dimension",
    from: "STG_CUSTOMER",
    columns: [{ name: "ID", tests: ["not_null"] }, "CITY"],
    config: { business_key: ["ID"], change_tracking: ["CITY"] },
    tests: [{ name: "no blank city", sql: "SELECT * FROM {{ this }} WHERE CITY = ''" }],
  },
  {
    name: "FCT_SALES",
    type: "fact",
    from: "{{ ref('ORDERS') }} O JOIN {{ ref('DIM_CUSTOMER') }} C ON C.ID = O.CUSTOMER",
    columns: ["AMOUNT", "CITY"],
  },
  { name: "BROKEN", type: "work", from: "ORDERS", columns: ["AMUONT"] },
  {
    name: MARKUP,
    type: "work",
    description: MARKUP,
    from: "ORDERS",
    columns: [{ name: MARKUP, expr: `$$${MARKUP}$$ || ID`, description: MARKUP }],
  },
];

/** @type {import("playwright-core").Browser} */
let browser;
let shop = "";

before(async () => {
  shop = siteOf(SHOP);
  browser = await launch();
});
after(() => browser?.close());

/** @param {Record<string, string>} types */
function typed(types) {
  return Object.entries(types).map(([name, type]) => ({ name, type }));
}

/**
 * @param {object[]} nodes
 * @returns {string} The address of the first page.
 */
function siteOf(nodes) {
  const text = nodes.map((node) => JSON.stringify(node)).join("\n---\n");
  const project = folderWith({ "nodetype.yml": "name: shop\n", "nodes/all.yml": text });
  return pathToFileURL(nodetype("-C", project, "docs").trim()).href;
}

/**
 * Opens a site. A script's error or warning, or a request that fails, fails the test.
 * @param {string} address
 * @param {(page: Page) => Promise<void>} use
 */
async function visit(address, use) {
  const page = await browser.newPage({ offline: true, viewport: { width: 1400, height: 800 } });
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("console", (message) => faults.push(message.text()));
  page.on("requestfailed", (request) => faults.push(request.url()));
  await page.goto(address);
  await use(page);
  await page.close();
  assert.deepEqual(faults, []);
}

/**
 * The boxes in the graph, each with its first line and its place on the screen.
 * @param {Page} page
 * @returns {Promise<{ title: string, x: number, y: number, width: number }[]>}
 */
function boxes(page) {
  return page.evaluate(`canvas.view.nodes().map((box) => ({
    title: box.data("label").split("\\n")[0], width: box.renderedWidth(), ...box.renderedPosition(),
  }))`);
}

/** @param {Page} page */
async function titlesFromLeft(page) {
  return (await boxes(page)).sort((one, other) => one.x - other.x).map((box) => box.title);
}

/**
 * @param {Page} page
 * @param {string} title
 */
async function clickBox(page, title) {
  const box = (await boxes(page)).find((candidate) => candidate.title === title);
  assert.ok(box, title);
  await page.click("#graph", { position: { x: box.x, y: box.y } });
}

/**
 * @param {Page} page
 * @param {string} query
 * @param {string} heading What comes into focus.
 */
async function goTo(page, query, heading) {
  await page.fill("#query", query);
  await page.press("#query", "Enter");
  await page.getByRole("heading", { name: heading, exact: true }).waitFor();
}

test("the graph zooms, and a click shows a node's lineage and then its page", () =>
  visit(shop, async (page) => {
    await screenshot(page, "overview");
    const all = await boxes(page);
    assert.equal(all.length, SHOP.length);
    await page.click("#zoom-in");
    assert.ok((await boxes(page))[0].width > all[0].width);
    await page.click("#fit");
    assert.deepEqual(await boxes(page), all);

    await clickBox(page, "DIM_CUSTOMER");
    await page.getByText("2 nodes upstream, 1 downstream").waitFor();
    assert.deepEqual(await titlesFromLeft(page), ["CUSTOMERS", "STG_CUSTOMER", "DIM_CUSTOMER", "FCT_SALES"]);
    await clickBox(page, "DIM_CUSTOMER");
    await page.waitForURL(/MAIN-DIM_CUSTOMER\.html$/);
  }));

test("the search finds names, columns, descriptions and types", () =>
  visit(shop, async (page) => {
    for (const [query, expected] of Object.entries({
      stg: ["MAIN-STG_CUSTOMER"],
      amount: ["MAIN-FCT_SALES/0", "MAIN-ORDERS/2"],
      "orders.amo": ["MAIN-ORDERS/2"],
      "sales city": ["MAIN-FCT_SALES/1"],
      "has paid": ["MAIN-CUSTOMERS"],
      "type:source": ["MAIN-CUSTOMERS", "MAIN-ORDERS"],
      "nothing (": [],
    })) {
      await page.fill("#query", query);
      const found = await page.$$eval("#results a", (all) => all.map((link) => link.getAttribute("href")?.slice(1)));
      assert.deepEqual(found, expected, query);
    }
  }));

test("a node's page has its columns, lineage, options, tests and SQL", () =>
  visit(`${shop}#MAIN-DIM_CUSTOMER`, async (page) => {
    await page.click("#open");
    const text = await page.innerText("main.page");
    await screenshot(page, "node");
    for (const expected of ["SYSTEM_VERSION", "test: not_null", "change_tracking", "no blank city", "MERGE INTO"]) {
      assert.ok(text.includes(expected), expected);
    }
    await page.getByRole("link", { name: /STG_CUSTOMER\.\s?CITY/ }).click();
    assert.match(await page.innerText("tr:target"), /UPPER\(TOWN\)\s+CUSTOMERS\.TOWN\s+DIM_CUSTOMER\.CITY/);
    await page.click("tr:target th a");
    await page.getByText("1 column upstream, 2 downstream").waitFor();
    assert.deepEqual(await titlesFromLeft(page), ["TOWN", "CITY", "CITY", "CITY"]);
    await screenshot(page, "column");
  }));

test("a broken node's page says why, and a search from it leads back", () =>
  visit(`${shop}#MAIN-BROKEN`, async (page) => {
    await page.click("#open");
    assert.match(await page.innerText(".notice.error"), /did you mean `AMOUNT`/);
    await page.fill("#query", "fct");
    await page.press("#query", "Enter");
    await page.getByText("1 result").waitFor();
  }));

test("markup in names and descriptions stays text", () =>
  visit(shop, async (page) => {
    const injected = () => page.locator("img, b").count();
    await goTo(page, "onerror", MARKUP);
    assert.equal(await page.textContent("#description"), MARKUP);
    assert.equal(await injected(), 0);
    await page.click("#open");
    assert.equal(await page.textContent(".page > .description"), MARKUP);
    assert.equal(await page.textContent("#column-0 .description"), MARKUP);
    assert.equal(await page.textContent("#column-0 th"), MARKUP);
    assert.equal(await page.title(), `${MARKUP} · shop`);
    assert.equal(await injected(), 0);
    await screenshot(page, "markup");
  }));

test("10,000 nodes are shown in groups, and any one with its nearest lineage", () => {
  const node = (/** @type {number} */ index) =>
    index === 0
      ? { name: "N0", type: "source", columns: typed({ ID: "INT" }) }
      : { name: `N${index}`, type: "work", from: `N${Math.floor((index - 1) / 3)}` };
  return visit(siteOf(Array.from({ length: 10_000 }, (_, index) => node(index))), async (page) => {
    assert.deepEqual(await titlesFromLeft(page), ["source", "work"]);
    assert.equal(await page.innerText("#count"), "The first 300 of 10,000 nodes");
    await clickBox(page, "source");
    await page.getByText("1 result").waitFor();

    await goTo(page, "n0", "N0");
    assert.equal(await page.innerText("#summary"), "0 nodes upstream, 9,999 downstream. The nearest 150 are drawn.");
    await screenshot(page, "large");
    await goTo(page, "n9999.id", "N9999.ID");
    assert.equal((await boxes(page)).length, 10);
  });
});
