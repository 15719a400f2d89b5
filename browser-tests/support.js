// What every browser test needs: the binary, a project on disk, and Chromium.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { chromium } from "playwright-core";

/**
 * Runs the binary that `$NODETYPE` names, and gives its standard output.
 * @param {...string} args
 * @returns {string}
 */
export function nodetype(...args) {
  if (!process.env.NODETYPE) {
    throw new Error("set NODETYPE to the path of the nodetype binary");
  }
  return execFileSync(process.env.NODETYPE, args, { encoding: "utf8", stdio: "pipe" });
}

/**
 * Writes files into a new folder, which goes when the process ends.
 * @param {Record<string, string>} files
 * @returns {string}
 */
export function folderWith(files) {
  const { path: folder, remove } = mkdtempDisposableSync(join(tmpdir(), "nodetype-browser-"));
  process.on("exit", remove);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** Starts the browser that `$CHROMIUM` names, or else `chromium` from the path. */
export function launch() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) {
    throw new Error("install chromium, or set CHROMIUM to the path of a browser");
  }
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Saves a picture of the page, if `$SCREENSHOTS` names a folder for it.
 * @param {import("playwright-core").Page} page
 * @param {string} name
 */
export async function screenshot(page, name) {
  if (process.env.SCREENSHOTS) {
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
  }
}
