// SPDX-License-Identifier: GPL-2.0

// Answers with the target and the body. /0 is slow, so that later responses could overtake it.
package main

import (
	"io"
	"log"
	"net/http"
	"os"
	"time"
)

func echo(response http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	if request.RequestURI == "/0" {
		time.Sleep(100 * time.Millisecond)
	}
	io.WriteString(response, request.RequestURI+string(body))
}

func main() {
	log.Fatal(http.ListenAndServe(os.Args[1], http.HandlerFunc(echo)))
}
