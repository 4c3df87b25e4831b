// nginx on loopback, set up as docs/operating.md says: with TLS, and with the service under a prefix.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const PREFIX = '/unskew';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

function configuration(port, upstream, directives) {
  const temporaries = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((use) => `${use}_temp_path ${use};`);
  return `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; ${temporaries.join(' ')}
      client_max_body_size 0;
      map $request_uri $unskew_uri { ~^${PREFIX}(/.*)$ $1; }
      server {
        listen 127.0.0.1:${port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location ${PREFIX}/ {
          proxy_pass ${upstream}$unskew_uri;
          proxy_http_version 1.1;
          proxy_request_buffering off;
          proxy_set_header Host $http_host;
          proxy_set_header X-Forwarded-Proto $scheme;
          proxy_set_header X-Forwarded-Prefix ${PREFIX};
          ${directives}
        }
      }
    }`;
}

/** `directives` are further lines for the service's location. */
export async function startProxy(folder, upstream, directives = '') {
  const port = await freePort();
  execFileSync('openssl', [
    'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-subj', '/CN=test',
    '-addext', 'subjectAltName=IP:127.0.0.1', '-out', 'cert.pem', '-keyout', 'key.pem',
  ], { cwd: folder, stdio: 'ignore' });
  writeFileSync(join(folder, 'nginx.conf'), configuration(port, upstream, directives));
  const program = process.env.NGINX ?? '/usr/sbin/nginx';
  const child = spawn(program, ['-p', folder, '-c', 'nginx.conf', '-e', 'nginx.log'], { stdio: 'inherit' });
  const exited = once(child, 'exit');
  while (!existsSync(join(folder, 'nginx.pid'))) { // It is written once the port is open.
    if (child.exitCode !== null) throw new Error('nginx did not start');
    await Promise.race([sleep(10), exited]);
  }
  return { url: `https://127.0.0.1:${port}${PREFIX}`, stop: () => child.kill('SIGKILL') && exited };
}
