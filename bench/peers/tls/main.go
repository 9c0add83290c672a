// Peer of bench/tls: a TLS server on crypto/tls.
// Usage: go PEM echo|take|give. It prints its port.
package main

import (
	"crypto/tls"
	"fmt"
	"log"
	"net"
	"os"
)

const firstRead, recordSize = 2 << 10, 16 << 10 // a read gives at most one record

var block = make([]byte, 64<<10)

func serve(peer net.Conn, mode string) {
	defer peer.Close()
	for mode == "give" {
		if _, err := peer.Write(block); err != nil {
			return
		}
	}
	for bytes := make([]byte, firstRead); ; {
		size, err := peer.Read(bytes)
		if err == nil && mode == "echo" {
			_, err = peer.Write(bytes[:size])
		}
		if err != nil {
			return
		}
		if size == firstRead && len(bytes) < recordSize {
			bytes = make([]byte, recordSize)
		}
	}
}

func main() {
	identity, err := tls.LoadX509KeyPair(os.Args[1], os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	config := &tls.Config{Certificates: []tls.Certificate{identity}}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", config)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	for {
		if peer, err := listener.Accept(); err == nil {
			go serve(peer, os.Args[2])
		}
	}
}
