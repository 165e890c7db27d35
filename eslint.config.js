import js from "@eslint/js";
import globals from "globals";

const PAGE = "depagg/report/page/*.js";
const BUNDLE = "depagg/report/html.py joins only named imports of ./name.js, and exported declarations.";

export default [
  { ignores: [".venv*/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["tests/**/*.js"], languageOptions: { globals: globals.node } },
  {
    files: [PAGE],
    languageOptions: { ecmaVersion: 2022, globals: globals.browser },
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: "Literal[regex.pattern=/\\(\\?<[=!]/]",
          message: "On a lookbehind, Safari before 16.4 stops the whole script.",
        },
        {
          selector: "MemberExpression[property.name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]",
          message: "Users' text stays text: use dom.js.",
        },
        { selector: "ImportDefaultSpecifier, ImportNamespaceSpecifier, ImportExpression", message: BUNDLE },
        { selector: "ExportDefaultDeclaration, ExportAllDeclaration, ExportSpecifier", message: BUNDLE },
        { selector: "ExportNamedDeclaration > VariableDeclaration[kind='let']", message: BUNDLE },
      ],
    },
  },
];
