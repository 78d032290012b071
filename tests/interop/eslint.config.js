import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv", ".node22", ".programs"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
];
