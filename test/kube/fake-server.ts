import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { KubeClient } from '../../src/kube';
import { scratch } from '../support/workspace';

const HOST = '127.0.0.1';
const stops = [];
afterEach(() => stops.splice(0).forEach((stop) => stop()));

let pair;

/** A self-signed certificate for the loopback address and for hub.invalid, and its key. */
export function keyPair() {
  if (pair) return pair;
  const cwd = scratch({
    'openssl.cnf': `[req]\ndistinguished_name = req\n[leaf]\nsubjectAltName = IP:${HOST},DNS:hub.invalid\n`,
  });
  const command =
    'req -config openssl.cnf -x509 -newkey rsa:2048 -nodes -days 2 -extensions leaf -subj /CN=fake -keyout key -out cert';
  execFileSync('openssl', command.split(' '), { cwd, stdio: 'pipe' });
  return (pair = { cert: readFileSync(join(cwd, 'cert'), 'utf8'), key: readFileSync(join(cwd, 'key'), 'utf8') });
}

async function listen(server) {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, HOST), 'listening');
  const stop = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  stops.push(stop);
  return { port: server.address().port, sockets, stop };
}

export const json =
  (status, body = {}, headers = {}) =>
  (response) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
export const drop = (response) => response.socket.destroy();
export const hang = () => {};

/** Gives the answers in turn, and then the last one for ever. */
export async function fakeServer(...answers) {
  const requests = [];
  const options = { ...keyPair(), requestCert: true, rejectUnauthorized: false };
  const https = createServer(options, async (request, response) => {
    const { method, url, headers, socket } = request;
    const peer = socket.getPeerCertificate().subject?.CN;
    const seen = { method, url, headers, peer, body: await text(request) };
    answers[Math.min(requests.push(seen), answers.length) - 1](response, seen);
  });
  const listening = await listen(https);
  return { ...listening, requests, url: `https://${HOST}:${listening.port}` };
}

/** A CONNECT proxy that leads to the one fake server only. */
export async function fakeProxy(server, { refuse = false, silent = false } = {}) {
  const tunnels = [];
  const proxy = createHttpServer().on('connect', ({ url, headers }, socket) => {
    tunnels.push({ url, headers });
    socket.on('error', () => {});
    if (silent) return;
    if (refuse) return void socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    const upstream = connect(server.port, HOST, () => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(upstream).pipe(socket);
    }).on('error', () => socket.destroy());
  });
  return { tunnels, url: `http://someone:canary-password@${HOST}:${(await listen(proxy)).port}` };
}

export const kubeconfig = (name, cluster, user = {}) =>
  JSON.stringify({
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  });

export async function clientOf(
  server,
  { user = { token: 'canary-token' }, cluster = {}, folder = scratch(), ...options } = {},
) {
  const ca = Buffer.from(keyPair().cert).toString('base64');
  const path = join(folder, 'config');
  writeFileSync(path, kubeconfig('edge', { server: server.url, 'certificate-authority-data': ca, ...cluster }, user));
  return KubeClient.forContext('edge', { ...options, env: { KUBECONFIG: path, ...options.env } });
}

export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error('It did not fail')),
    (error) => error,
  );
