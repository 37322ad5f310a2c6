// Loaded into every Node.js process of a test run, by --require. It records which packages the
// process loads with require(), and has the common runners report their tests by name.
'use strict'

const fs = require('fs')
const Module = require('module')
const path = require('path')

const reports = process.env.WSCTL_PROBE_REPORTS
const tree = process.env.WSCTL_PROBE_TREE
// Tests may replace these.
const { appendFileSync } = fs
const { setTimeout } = globalThis

function append(name, line) {
  try {
    appendFileSync(path.join(reports, name), line + '\n')
  } catch {
    // A test's child may run as another user. Its output must stay as it is.
  }
}

// Only the outermost runner reports, and not its workers or a runner that a test starts.
function isOutermostRunner() {
  const isOutermost = !process.env.WSCTL_PROBE_RUNNER
  process.env.WSCTL_PROBE_RUNNER = '1'
  return isOutermost
}

// Otherwise one test that has long been failing would hide all that come after it.
function neverBail(suite) {
  suite.bail = () => false
  suite._bail = false
  suite.suites.forEach(neverBail)
}

function watchMocha(Runner) {
  const report = (status, test, error) => {
    const message = error ? `${error.name || 'Error'}: ${error.message}` : ''
    append('mocha.jsonl', JSON.stringify({ status, name: test ? test.fullTitle() : '', message }))
  }
  const { emit } = Runner.prototype
  let watched
  Runner.prototype.emit = function (event, test, error) {
    if (event === 'start' && !watched && isOutermostRunner()) watched = this
    if (this === watched) {
      const statuses = { pass: 'passed', fail: 'failed', pending: 'skipped' }
      if (event === 'start') {
        neverBail(this.suite)
        report('started')
      }
      if (statuses[event]) report(statuses[event], test, error)
      if (event === 'end') {
        report('finished')
        // A failing test often leaves a server open, and Mocha would wait for it forever.
        if (this.failures) setTimeout(() => process.exit(1), 10000).unref()
      }
    }
    return emit.apply(this, arguments)
  }
}

function watchLoads() {
  const folders = new Set()
  const { load } = Module.prototype
  Module.prototype.load = function (file) {
    const folder = path.dirname(file)
    // Reading a package's version is not using it.
    if (file.startsWith(tree) && !folders.has(folder) && path.basename(file) !== 'package.json') {
      folders.add(folder)
      append('node-loads.txt', folder)
    }
    const result = load.apply(this, arguments)
    if (/[\\/]mocha[\\/]lib[\\/]runner\.c?js$/.test(file)) {
      watchMocha(this.exports.Runner || this.exports)
    }
    return result
  }
}

// The script in package.json starts the runner, so this is the only place to add options.
function addRunnerOptions() {
  let program = ''
  try {
    program = fs.realpathSync(process.argv[1]).replace(/\\/g, '/')
  } catch {
    return
  }
  const file = path.join(reports, `jest-${process.pid}.json`)
  // These runners are told not to stop at a failure, as Mocha is.
  const isBail = (word, index) =>
    /^(-b|--bail(=.*)?|--fail-fast)$/.test(word) ||
    (/^(-b|--bail)$/.test(process.argv[index - 1]) && /^(\d+|true|false)$/.test(word))
  const add = (...options) => {
    if (!isOutermostRunner()) return
    process.argv = process.argv.filter((word, index) => !isBail(word, index))
    const dashes = process.argv.indexOf('--')
    process.argv.splice(dashes < 0 ? Infinity : dashes, 0, ...options)
  }
  if (/\/jest(-cli)?\/bin\/jest\.js$/.test(program)) {
    add('--bail=0', '--json', `--outputFile=${file}`)
  } else if (/\/vitest\/vitest\.mjs$/.test(program)) {
    // Vitest refuses an unknown option, and has had --bail since 0.31.
    const manifest = fs.readFileSync(path.join(path.dirname(program), 'package.json'), 'utf8')
    const [major, minor] = JSON.parse(manifest).version.split('.').map(Number)
    const bail = major > 0 || minor >= 31 ? ['--bail=0'] : []
    add(...bail, '--reporter=default', '--reporter=json', `--outputFile.json=${file}`)
  } else if (/\/ava\/(entrypoints\/)?cli\.m?js$/.test(program)) {
    add('--no-fail-fast', '--tap')
  }
}

if (reports) {
  watchLoads()
  addRunnerOptions()
}
