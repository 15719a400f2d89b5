import js from "@eslint/js";
import globals from "globals";

// Paths start at the repository's root, where `npm run lint` runs ESLint.
export default [
  { ignores: ["**/vendor/"] },
  js.configs.recommended,
  // A test runs in Node.js, and hands functions to the browser.
  { files: ["browser-tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  // A page that is opened from a file cannot load modules, so the site's scripts share one scope.
  {
    files: ["runtime/docs/assets/*.js"],
    languageOptions: {
      sourceType: "script",
      globals: { ...globals.browser, cytoscape: "readonly", OUTLINE: "readonly" },
    },
  },
];
