// SPDX-License-Identifier: GPL-2.0
// Answers with the target and the body. /0 is slow, so that later responses could overtake it.
const [host, port] = process.argv.slice(2);
require("http").createServer(async (request, response) => {
  let body = "";
  for await (const piece of request) body += piece;
  setTimeout(() => response.end(request.url + body), request.url === "/0" ? 100 : 0);
}).listen(port, host);
