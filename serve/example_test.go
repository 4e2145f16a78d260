package serve_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/evoae/evoae/serve"
)

func Example() {
	handler, err := serve.New(classifier(), serve.Options{}) // any model of evoae.Train or evoae.Load
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/pumps/", http.StripPrefix("/pumps", handler))

	reply, row := httptest.NewRecorder(), strings.NewReader(`{"speed": 1520, "heat": 60, "mode": "boost"}`)
	mux.ServeHTTP(reply, httptest.NewRequestWithContext(context.Background(), http.MethodPost, "/pumps/score", row))
	fmt.Println(reply.Code, reply.Body)
	// Output: 422 {"error":"the request lacks the column \"flow\", which the model needs"}
}
