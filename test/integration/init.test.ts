import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { commitAll, git } from '../review/git';
import { KFLEET, userProject } from '../support/command';
import { kfleet, PROJECT, readTree, scratch, writeFiles } from '../support/workspace';
import { run } from './support/tools';

const WORKFLOW = '.github/workflows/fleet.yaml';

/** A new project, as `npm install` leaves it. */
async function project(...flags) {
  const cwd = userProject({});
  await kfleet(['init', cwd, ...flags]);
  mkdirSync(join(cwd, 'node_modules/.bin'));
  symlinkSync(KFLEET, join(cwd, 'node_modules/.bin/kfleet'));
  symlinkSync(join(PROJECT, 'node_modules/cdk8s-cli/bin/cdk8s'), join(cwd, 'node_modules/.bin/cdk8s'));
  for (const name of ['ts-node', 'typescript'])
    symlinkSync(join(PROJECT, 'node_modules', name), join(cwd, 'node_modules', name));
  const runner = scratch({ 'bin/gh': '#!/bin/sh\necho "$@" > "$RUNNER_TEMP/gh-arguments"\n' });
  chmodSync(join(runner, 'bin/gh'), 0o755);
  const env = {
    PATH: `${join(runner, 'bin')}:${process.env.PATH}`,
    npm_config_update_notifier: 'false',
    RUNNER_TEMP: runner,
    GITHUB_STEP_SUMMARY: join(runner, 'step-summary'),
    NUMBER: '7',
  };
  const shell = (script) => spawnSync('bash', ['-e', '-c', script], { cwd, env, encoding: 'utf8' });
  const { steps } = parse(readTree(join(cwd, '.github'))['workflows/fleet.yaml']).jobs.review;
  const step = (start) => shell(steps.find(({ name }) => name?.startsWith(start)).run).status;
  return { cwd, runner, shell, step };
}

test('the workflow passes actionlint', async () => {
  const { cwd } = await project();
  expect(run('actionlint', [WORKFLOW], { cwd })).toMatchObject({ status: 0, stdout: '' });
});

test('npm run synth renders, and the workflow checks dist and posts the summary', async () => {
  const { cwd, runner, shell, step } = await project();
  expect(shell('npm run synth')).toMatchObject({ status: 0 });
  commitAll(cwd);
  expect(git(cwd, 'ls-files').toString()).not.toMatch(/node_modules|staging/);
  expect(step('Sum up')).not.toBe(0);

  const inventory = join(cwd, 'charts/inventory');
  writeFiles(inventory, { 'clusters.yaml': readTree(inventory)['clusters.yaml'].replace('canary', 'stable') });
  expect(step('Check')).toBe(1);
  shell('npm run kfleet -- synth');
  commitAll(cwd);
  expect(['Check', 'Sum up', 'Post'].map(step)).toEqual([0, 0, 0]);
  const files = readTree(runner);
  expect(files['summary.md']).toMatch(/^### 1 cluster changed[^]*`canary` -> `stable`: `edge-1`\n$/);
  expect(files['step-summary']).toBe(files['summary.md']);
  expect(files['gh-arguments']).toMatch(/^pr comment 7 .*--body-file \S+summary\.md\n$/);
});

test('the workflow passes while the output is still empty', async () => {
  const { cwd, step } = await project('--tool', 'none', '--provider', 'plain');
  commitAll(cwd);
  commitAll(cwd);
  expect(['Check', 'Sum up'].map(step)).toEqual([0, 0]);
});
