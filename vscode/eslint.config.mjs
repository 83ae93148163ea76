import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["out"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
  {
    files: ["src/**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: { "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }] },
  },
  {
    files: ["src/**/*.ts"],
    ignores: ["src/markdown.ts", "src/messages.ts"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: "NewExpression[callee.property.name='MarkdownString']",
          message: "Notes and commits are untrusted. Render them with markdown.ts.",
        },
        {
          selector: "MemberExpression[property.name=/^show(Error|Warning|Information)Message$/]",
          message: "Notifications turn text into command links. Show them with messages.ts.",
        },
      ],
    },
  },
);
