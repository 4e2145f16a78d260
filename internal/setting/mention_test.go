package setting_test

import (
	"fmt"

	"github.com/evoae/evoae/internal/setting"
)

func ExamplePhrase() {
	message := "\"a `cell`\" is no number; pass `not-missing=-1`, `type=\"a`b=category\"` or `ignore`"
	fmt.Println(setting.Phrase(message, setting.Flag))
	fmt.Println(setting.Phrase(message, setting.Key))
	// Output:
	// "a `cell`" is no number; pass --not-missing=-1, --type "a`b=category" or --ignore
	// "a `cell`" is no number; pass not_missing = -1, type = "a`b=category" or ignore
}
