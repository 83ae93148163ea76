import { createRequire } from "node:module";
import { resolve } from "node:path";

// The linters are installed outside the checkout, in the folder that tests/tools.sh names.
const require = createRequire(resolve(process.env.POSTIL_TEST_TOOLS, "page-linters/package.json"));

export default [
  {
    files: ["extensions/opencode/*.js", "packaging/npm/*.js"],
    rules: { ...require("@eslint/js").configs.recommended.rules, eqeqeq: "error", "prefer-const": "error" },
  },
  {
    files: ["packaging/npm/*.js"],
    languageOptions: { sourceType: "commonjs", globals: { process: "readonly", console: "readonly", __dirname: "readonly" } },
  },
  {
    files: ["server/cli/src/page/*.js"],
    languageOptions: { ecmaVersion: 2022, sourceType: "script" },
    rules: {
      ...require("@eslint/js").configs.recommended.rules,
      // The files share one scope, which tsc sees whole and checks.
      "no-undef": "off",
      eqeqeq: "error",
      "prefer-const": "error",
      "no-var": "error",
      "no-eval": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "write"].map((property) => ({
          property,
          message: "Paths and notes are untrusted. Add them as text, with element().",
        })),
      ],
    },
  },
];
