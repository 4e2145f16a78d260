package cluster_test

import (
	"context"
	"fmt"
	"log"

	"github.com/evoae/evoae/cluster"
	"github.com/evoae/evoae/study"
)

// A Cluster takes the place of this process in any study. This one works for itself too.
func ExampleCluster() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	c := &cluster.Cluster{Store: "file:///shared/evoae", Temporal: cluster.Settings{Address: "localhost:7233"}}
	go func() { log.Println(c.Work(ctx, cluster.WorkerOptions{})) }()

	s := study.Study{Data: "digits", Methods: []study.Method{{Name: "pso"}, {Name: "snes"}}, Executor: c}
	results, err := s.Run(ctx, "results")
	if err != nil {
		log.Println(err)
		return
	}
	fmt.Println(results.Findings[0])
}
