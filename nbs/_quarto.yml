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
          - docs/records.md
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
          - docs/architecture.md
          - docs/development.md
      - section: The papers' tables
        contents:
          - 08_tables.ipynb
          - auto: outputs/tables/*.md
      - section: The library
        contents:
          - lib/00_package.ipynb
          - section: Core
            contents: lib/core/*.ipynb
          - section: Clinical text
            contents: lib/text/*.ipynb
          - section: Cases and tasks
            contents: lib/data/*.ipynb
          - section: Formats
            contents: lib/formats/*.ipynb
          - section: Records
            contents: lib/records/*.ipynb
          - section: Models
            contents: lib/models/*.ipynb
          - section: Metrics
            contents: lib/metrics/*.ipynb
          - section: Blocks
            contents:
              - lib/01_blocks.ipynb
              - lib/02_similarity.ipynb
              - lib/03_exemplars.ipynb
              - lib/04_prompting.ipynb
              - lib/05_combinators.ipynb
              - lib/06_trials.ipynb
          - section: Reading replies
            contents: lib/readers/*.ipynb
          - section: Our methods
            contents: lib/local/*.ipynb
          - section: The catalog
            contents: lib/catalog/*.ipynb
          - section: Runs
            contents: lib/runs/*.ipynb
          - section: Pages
            contents: lib/pages/*.ipynb
          - section: Prompt tuning
            contents: lib/tuning/*.ipynb
          - section: Fine-tuning
            contents: lib/training/*.ipynb
          - section: The papers
            contents: lib/papers/*.ipynb
          - section: Drafting
            contents: lib/drafting/*.ipynb
          - section: Entry points
            contents:
              - lib/07_data_statistics.ipynb
              - lib/08_notebooks.ipynb
              - lib/09_private_notebooks.ipynb
              - lib/10_cli.ipynb
