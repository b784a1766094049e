// Serves the repositories below a folder, read only, over Git's smart HTTP protocol, the only one that Argo CD speaks.
// It is a process of its own, so that it answers while a test waits for kubectl.
// Usage: git-server.mjs FOLDER HOST PORT
import { execFile } from 'node:child_process';
import { createServer } from 'node:http';
import { pipeline } from 'node:stream';

const [folder, host, port] = process.argv.slice(2);

createServer((request, response) => {
  const [path, query = ''] = request.url.split('?');
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: folder,
    GIT_HTTP_EXPORT_ALL: '',
    GIT_PROTOCOL: request.headers['git-protocol'],
    REQUEST_METHOD: request.method,
    PATH_INFO: path,
    QUERY_STRING: query,
    CONTENT_TYPE: request.headers['content-type'],
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
  };
  const backend = execFile('git', ['http-backend'], { env, encoding: 'buffer', maxBuffer: Infinity }, (_, answer) => {
    const bodyAt = answer.indexOf('\r\n\r\n') + 4;
    const header = (name) => new RegExp(`^${name}: (.*)`, 'm').exec(answer.toString('latin1', 0, bodyAt))?.[1];
    response.writeHead(Number.parseInt(header('Status') ?? '200'), {
      'content-type': header('Content-Type') ?? 'text/plain',
    });
    response.end(answer.subarray(bodyAt));
  });
  pipeline(request, backend.stdin, () => undefined);
}).listen(Number(port), host);
