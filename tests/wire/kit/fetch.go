// SPDX-License-Identifier: GPL-2.0

// Usage: fetch ADDRESS ROOT.pem PATH. Prints the suite and a digest of the body, for each suite.
package main

import (
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"os"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fetch(version uint16, suites ...uint16) {
	config := &tls.Config{RootCAs: x509.NewCertPool(), MaxVersion: version, CipherSuites: suites}
	config.RootCAs.AppendCertsFromPEM(must(os.ReadFile(os.Args[2])))
	connection := must(tls.Dial("tcp", os.Args[1], config))
	must(fmt.Fprintf(connection, "GET %s HTTP/1.0\r\n\r\n", os.Args[3]))
	_, body, _ := bytes.Cut(must(io.ReadAll(connection)), []byte("\r\n\r\n"))
	suite := tls.CipherSuiteName(connection.ConnectionState().CipherSuite)
	fmt.Printf("%s %x\n", suite, sha256.Sum256(body))
}

func main() {
	fetch(tls.VersionTLS13)
	fetch(tls.VersionTLS12, tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256)
	fetch(tls.VersionTLS12, tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384)
	fetch(tls.VersionTLS12, tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256)
}
