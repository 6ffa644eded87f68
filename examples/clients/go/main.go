// Usage: example ADDRESS
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	cistern "cistern.invalid/client"
)

type Product struct{ Name string }

func loadProduct(context.Context) (Product, error) { return Product{"teapot"}, nil }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	ctx := context.Background()
	cache, err := cistern.New(os.Args[1], cistern.Options{Prefix: "shop:"})
	check(err)
	defer cache.Close()
	_, err = cache.Set(ctx, "greeting", []byte("hello"), cistern.SetOptions{TTL: time.Minute})
	check(err)
	greeting, err := cache.Get(ctx, "greeting") // A miss is cistern.ErrNotFound.
	check(err)
	product, err := cistern.GetOrLoad(ctx, cache, "product:7", cistern.JSON[Product](), loadProduct,
		cistern.LoadOptions{TTL: 5 * time.Minute})
	check(err)

	fmt.Printf("%s\n%s\n", greeting, product.Name)
}
