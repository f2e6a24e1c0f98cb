// Command browser stands in for the user's in tests, as BROWSER: it fetches
// its argument and follows the redirects.
package main

import (
	"io"
	"log"
	"net/http"
	"os"
)

func main() {
	resp, err := http.Get(os.Args[len(os.Args)-1])
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	_, _ = io.Copy(os.Stdout, resp.Body) // nobody may be reading
}
