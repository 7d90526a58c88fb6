package gate

import "math"

// samples is how often a noisy metric is run to score one tree.
const samples = 5

// Scoreboard keeps a metric's best score, and tells a real gain from noise.
type Scoreboard struct {
	Maximize bool

	first    float64
	best     float64
	bestRuns int
	// squares and freedom pool the noise of every tree that was measured more than
	// once: the sum of squared deviations, and its degrees of freedom.
	squares float64
	freedom int
}

// Score compares one tree with the best tree before it.
type Score struct {
	Value  float64 `json:"value"`
	Best   float64 `json:"best"`
	Margin float64 `json:"margin"` // by which it had to win
	Runs   int     `json:"runs"`
	Better bool    `json:"better"`
}

// Scored reports whether any tree has a score yet.
func (b *Scoreboard) Scored() bool { return b.bestRuns > 0 }

// First returns the score of the first tree.
func (b *Scoreboard) First() float64 { return b.first }

// Best returns the best score so far.
func (b *Scoreboard) Best() float64 { return b.best }

// Noise returns the standard deviation of one run.
func (b *Scoreboard) Noise() float64 { return math.Sqrt(b.squares / float64(max(b.freedom, 1))) }

// Reaches reports whether the best score is at or past a target.
func (b *Scoreboard) Reaches(target float64) bool { return b.gain(target) <= 0 }

func (b *Scoreboard) gain(value float64) float64 {
	if b.Maximize {
		return value - b.best
	}
	return b.best - value
}

// Judge scores a tree with as few runs as are needed, and keeps the score if it is the first or the best.
func (b *Scoreboard) Judge(measure func() (float64, error)) (Score, error) {
	var values []float64
	for len(values) < samples {
		value, err := measure()
		if err != nil {
			return Score{}, err
		}
		values = append(values, value)
		mean, squares := spread(values)
		// A tree that is plainly no better needs no more runs, nor does one whose score never varies.
		plainlyWorse := b.gain(mean) <= -b.Noise()/float64(len(values))
		neverVaries := len(values) == 2 && squares+b.squares == 0
		if b.bestRuns > 0 && (plainlyWorse || neverVaries) {
			break
		}
	}

	mean, squares := spread(values)
	b.squares += squares
	b.freedom += len(values) - 1
	score := Score{Value: mean, Best: mean, Runs: len(values), Better: true}
	if b.bestRuns > 0 {
		// t approximates Student's t for one false gain in a hundred. It is close from four degrees of freedom on.
		t := 2.33 + 5.7/float64(b.freedom)
		score.Best = b.best
		score.Margin = t * b.Noise() * math.Sqrt(1/float64(len(values))+1/float64(b.bestRuns))
		score.Better = b.gain(mean) > score.Margin
	} else {
		b.first = mean
	}
	if score.Better {
		b.best = mean
		b.bestRuns = len(values)
	}
	return score, nil
}

// spread returns the mean of some values, and the sum of their squared distances from it. Equal values give exactly 0.
func spread(values []float64) (mean, squares float64) {
	for i, value := range values {
		before := value - mean
		mean += before / float64(i+1)
		squares += before * (value - mean)
	}
	return mean, squares
}
