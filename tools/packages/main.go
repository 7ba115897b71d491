// Command packages prints the Debian packages of the servers that the named backends and recipes need.
package main

import (
	"fmt"
	"os"
	"strings"

	"lockbench/catalog"
)

func main() {
	for _, name := range os.Args[1:] {
		name = strings.ToLower(strings.TrimSpace(name))
		service, err := catalog.FindService(name)
		if err != nil {
			recipe, _ := catalog.Find(name) // bench will say what is wrong with a name
			service = recipe.Service
		}
		if service != nil {
			fmt.Println(strings.Join(service.Software().Packages, "\n"))
		}
	}
}
