// Lint the page's scripts. `make lint` runs this from the project's root.

import { readdirSync, readFileSync } from "node:fs";

import js from "@eslint/js";
import globals from "globals";

const FOLDER = "workspace_tool/ui/page/static";
// These are older than the linter.
const UNCHECKED = `
  address board camera dom findings frames keys layers lines live mail main map model parts
  repo_panel tiles work`;

/** Return the names that a script declares at its top level, which is never indented. */
function declaredIn(file) {
  const source = readFileSync(`${FOLDER}/${file}`, "utf8");
  const declarations = /^(?:const|let|class|(?:async )?function\*?) (\w+(?:, \w+)*)/gm;
  return [...source.matchAll(declarations)].flatMap(([, names]) => names.split(", "));
}

const scripts = readdirSync(FOLDER).filter((file) => file.endsWith(".js"));
const unchecked = UNCHECKED.match(/\w+/g).map((name) => `${name}.js`);

// The scripts are joined into one module, so each sees the names of the others.
function configFor(file) {
  const shared = scripts.filter((other) => other !== file).flatMap(declaredIn);
  return {
    files: [`${FOLDER}/${file}`],
    languageOptions: {
      sourceType: "script",
      globals: { ...globals.browser, ...Object.fromEntries(shared.map((n) => [n, "readonly"])) },
    },
    rules: {
      ...js.configs.recommended.rules,
      eqeqeq: "error",
      "no-eval": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Text enters the page only as a text node.",
        })),
      ],
      "no-unused-vars": ["error", { vars: "local" }],
      "no-var": "error",
      "prefer-const": "error",
    },
  };
}

export default [
  { ignores: unchecked.map((file) => `${FOLDER}/${file}`) },
  ...scripts.map(configFor),
];
