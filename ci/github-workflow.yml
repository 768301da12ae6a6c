# Copy this to .github/workflows/mdlverify.yml in your project, and change the two lines marked CHANGE.
name: mdlverify

on:
  push:
  pull_request:
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      LEARNER: mine.py:learner # CHANGE
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install mdlverify
        run: pip install ./vendor/mdlverify # CHANGE: a checkout of mdlverify, or git+ and its URL

      # A fixed seed and number of cases give the same report on every push.
      - name: Check
        if: github.event_name != 'schedule'
        run: mdlverify check "$LEARNER" --cases 2000 --seed 0 --jobs 2 --junit mdlverify.xml --report mdlverify.html

      # New cases every night. The report records the seed.
      - name: Explore
        if: github.event_name == 'schedule'
        run: mdlverify check "$LEARNER" --seconds 600 --seed fresh --jobs 2 --junit mdlverify.xml --report mdlverify.html

      - name: Keep the report and any counterexample
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: mdlverify
          path: |
            mdlverify.xml
            mdlverify.html
            mdlverify-found/
