project:
  type: website
  output-dir: _docs

format:
  html:
    theme: cosmo
    css: styles.css
    toc: true
    code-overflow: wrap
    grid:
      body-width: 920px

website:
  title: archehr
  navbar:
    background: primary
    search: true
  sidebar:
    style: floating
    collapse-level: 1
    contents:
      - text: A tour
        href: index.ipynb
      - section: Tasks
        contents: [00_data.ipynb, 01_interpret.ipynb, 02_evidence.ipynb, 03_answer.ipynb, 04_align.ipynb, 05_cited.ipynb]
      - section: Learning and asking
        contents: [06_optimize.ipynb, 07_finetune.ipynb, 09_ask.ipynb]
      - section: Manual
        contents:
          - docs/asking.md
          - docs/data.md
          - docs/running.md
          - docs/models.md
          - docs/local.md
          - docs/learning.md
          - docs/privacy.md
          - docs/scoring.md
          - docs/api.md
          - docs/reproducing.md
          - docs/measurements.md
          - docs/development.md
      - section: The papers' tables
        contents:
          - 08_tables.ipynb
          - auto: outputs/tables/*.md
      - section: The library
        contents: lib/*.ipynb
