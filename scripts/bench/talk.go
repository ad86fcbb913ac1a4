// SPDX-License-Identifier: GPL-2.0

// The ends of the benchmarks that nginx and wrk cannot play.
//
//	talk serve ADDRESS SIZE CHUNKS
//	talk chat ADDRESS SIZE CLIENTS SECONDS
//
// The server reads each body, answers in so many chunks, and echoes the bytes of a WebSocket.
// The clients send one message after another, and the program prints how many came back.
package main

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func number(argument int) int {
	return must(strconv.Atoi(os.Args[argument]))
}

func echo(w http.ResponseWriter, key string) {
	conn, _, err := w.(http.Hijacker).Hijack()
	defer must(conn, err).Close()
	sum := sha1.Sum([]byte(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
	fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n"+
		"Connection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n",
		base64.StdEncoding.EncodeToString(sum[:]))
	io.Copy(conn, conn)
}

func serve(address string, size, chunks int) {
	piece := bytes.Repeat([]byte("x"), size/chunks)
	log.Fatal(http.ListenAndServe(address, http.HandlerFunc(
		func(w http.ResponseWriter, r *http.Request) {
			if key := r.Header.Get("Sec-WebSocket-Key"); key != "" {
				echo(w, key)
				return
			}
			io.Copy(io.Discard, r.Body)
			for sent := 0; sent < chunks; sent++ {
				w.Write(piece)
				if chunks > 1 {
					w.(http.Flusher).Flush()
				}
			}
		})))
}

// A binary frame with a mask of zeros.
func frameOf(size int) []byte {
	head := []byte{0x82, 0x80 | byte(size)}
	if size > 125 {
		head = []byte{0x82, 0x80 | 126, byte(size >> 8), byte(size)}
	}
	return append(head, make([]byte, 4+size)...)
}

func chatUntil(address string, frame []byte, end time.Time) (count int) {
	conn := must(net.Dial("tcp", address))
	defer conn.Close()
	conn.SetDeadline(end.Add(time.Minute))
	fmt.Fprintf(conn, "GET / HTTP/1.1\r\nHost: %s\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"+
		"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAECAwQFBgcICQoLDA0ODw==\r\n\r\n", address)
	if reply := must(http.ReadResponse(bufio.NewReader(conn), nil)); reply.StatusCode != 101 {
		log.Fatal(reply.Status)
	}
	for back := make([]byte, len(frame)); time.Now().Before(end); count++ {
		must(conn.Write(frame))
		if must(io.ReadFull(conn, back)); !bytes.Equal(back, frame) {
			log.Fatal("a message came back changed")
		}
	}
	return count
}

func chat(address string, size, clients, seconds int) {
	end := time.Now().Add(time.Duration(seconds) * time.Second)
	counts, total := make(chan int), 0
	for client := 0; client < clients; client++ {
		go func() { counts <- chatUntil(address, frameOf(size), end) }()
	}
	for client := 0; client < clients; client++ {
		total += <-counts
	}
	fmt.Println(total)
}

func main() {
	if os.Args[1] == "serve" {
		serve(os.Args[2], number(3), number(4))
	} else {
		chat(os.Args[2], number(3), number(4), number(5))
	}
}
