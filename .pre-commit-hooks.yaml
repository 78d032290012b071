# Both hooks run the `gavel` on the PATH.
- id: gavel-check
  name: gavel check
  description: Compile and lint policies.
  entry: gavel check --deny-warnings
  language: system
  files: (?i)\.policy$
- id: gavel-fmt
  name: gavel fmt
  description: Format policies in place.
  entry: gavel fmt
  language: system
  files: (?i)\.policy$
