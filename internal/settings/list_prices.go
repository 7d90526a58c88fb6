package settings

// PricesDate is the day on which the list prices were checked.
const PricesDate = "2027-01-02"

// listPrice returns a model's price on PricesDate.
func listPrice(model string) (Price, bool) {
	price, known := map[string]Price{
		"claude-sonnet-4-5": {3, 15, 0.3, 3.75},
	}[model]
	return price, known
}
