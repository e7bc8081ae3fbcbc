root: true
extends: eslint:recommended
env: { browser: true, es2020: true }
parserOptions: { ecmaVersion: 2020 }
rules:
  # The files share one scope. tsc, which reads them together, checks names across them.
  no-undef: off
  no-unused-vars: [error, { vars: local, args: after-used }]
  eqeqeq: error
  no-var: error
  prefer-const: error
  no-eval: error
  no-implied-eval: error
  no-new-func: error
  semi: error
  quotes: [error, double, { avoidEscape: true }]
  max-len: [error, { code: 100, ignoreStrings: true, ignoreTemplateLiterals: true }]
  no-restricted-syntax:
    - error
    - selector: Identifier[name=/^(innerHTML|outerHTML|insertAdjacentHTML|write|DOMParser)$/]
      message: A profile's text must reach the document as text.
