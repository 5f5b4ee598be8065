// @ts-check
// Gets the results of Jest, Vitest and Mocha for Paqad. Node loads this through NODE_OPTIONS, so it
// finds the runner however deep in a chain of scripts that starts.
'use strict';

const fs = require('fs');
const path = require('path');

const program = (process.argv[1] || '').replace(/\\/g, '/');
const options = process.argv.slice(2);
const report = path.join(__dirname, `node-${process.pid}`);

/** @param {RegExp} pattern @returns {boolean} */
function hasOption(pattern) {
  return options.some((option) => pattern.test(option));
}

/** @param {string[]} added @returns {void} */
function addOptions(added) {
  const end = process.argv.indexOf('--');
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...added);
  process.env.PAQAD_IN_SUITE = '1';
}

/** Whether Vitest's settings name a report, which other reporters would displace. @returns {boolean} */
function vitestWritesReports() {
  const settings = fs.readdirSync('.').filter((name) => /^vite(st)?\.config\./.test(name));
  return settings.some((name) => fs.readFileSync(name, 'utf8').includes('outputFile'));
}

/** @param {import('events').EventEmitter} runner @returns {void} */
function listenToMocha(runner) {
  const { appendFileSync } = fs;
  const { stringify } = JSON;
  /** @type {object[]} */
  const rows = [];
  /** @param {string} status @returns {(test: any, error?: any) => void} */
  const record = (status) => (test, error) => {
    const group = test.fullTitle().slice(0, -test.title.length).trim();
    const message = error ? `${error.name}: ${error.message}` : '';
    rows.push({ file: test.file, group, name: test.title, case: '', status, message });
  };
  runner.on('pass', record('passed')).on('fail', record('failed')).on('pending', record('skipped'));
  runner.prependListener('end', () => {
    try {
      appendFileSync(`${report}.jsonl`, rows.splice(0).map((row) => `${stringify(row)}\n`).join(''));
    } catch {
      // The suite's own outcome must stand.
    }
  });
  process.env.PAQAD_IN_SUITE = '1';
}

/** Mocha has no option for a second reporter, so this waits for its runner's first event. @returns {void} */
function awaitMocha() {
  const { prototype } = require('events').EventEmitter;
  const { emit } = prototype;
  /** @this {any} @param {any[]} values @returns {boolean} */
  prototype.emit = function (...values) {
    if (values[0] === 'start' && this.suite && /Runner$/.test(this.constructor.name)) {
      prototype.emit = emit;
      listenToMocha(this);
    }
    return Reflect.apply(emit, this, values);
  };
}

// A suite that a test starts may fail on purpose, so it is not recorded.
if (!process.env.PAQAD_IN_SUITE) {
  if (/\/(jest(\.js)?|(react-scripts|craco)\/(dist\/)?scripts\/test(\.js)?)$/.test(program)) {
    if (!hasOption(/^--(json|outputFile|listTests|showConfig|version|help|clearCache)/)) {
      addOptions(['--json', `--outputFile=${report}.jest.json`]);
    }
  } else if (/\/vitest(\.mjs)?$/.test(program)) {
    if (!hasOption(/^(--outputFile|--version$|--reporter=json|json$|bench$|list$|init$)/) && !vitestWritesReports()) {
      const shown = hasOption(/^--reporter/) ? [] : ['--reporter=default'];
      addOptions([...shown, '--reporter=json', `--outputFile.json=${report}.jest.json`]);
    }
  } else if (/(\/_?mocha(\.[cm]?js)?$|\/mocha\/lib\/cli\/)/.test(program)) {
    awaitMocha();
  }
}
