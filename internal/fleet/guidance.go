package fleet

import (
	"context"
	"maps"
	"os"
	"slices"

	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/lessons"
	"hench/internal/secret"
)

// Note is a steering note for the briefs of one task, or of all tasks if Task
// is empty.
type Note struct {
	Task core.ItemID `json:",omitempty"`
	Text string
}

// userGuidance is what the user of one clone adds to the run's briefs.
type userGuidance struct {
	Notes   []Note      `json:",omitempty"`
	Lessons lessons.Set // without the learned ones
}

func (u userGuidance) equal(other userGuidance) bool {
	return slices.Equal(u.Notes, other.Notes) && slices.Equal(u.Lessons.Own, other.Lessons.Own) && slices.Equal(u.Lessons.Deleted, other.Lessons.Deleted)
}

// lessons combines what the agents have learned with every clone's edits.
func (s sharedState) lessons() lessons.Set {
	set := lessons.Set{Learned: s.Learned}
	for _, clone := range slices.Sorted(maps.Keys(s.Users)) {
		set.Own = append(set.Own, s.Users[clone].Lessons.Own...)
		set.Deleted = append(set.Deleted, s.Users[clone].Lessons.Deleted...)
	}
	return set
}

func (s sharedState) guidance(id core.ItemID, secrets *secret.Redactor) engine.Guidance {
	g := engine.Guidance{Lessons: s.lessons().ForBrief(secrets)}
	for _, clone := range slices.Sorted(maps.Keys(s.Users)) {
		for _, note := range s.Users[clone].Notes {
			if (note.Task == "" || note.Task == id) && !slices.Contains(g.Notes, note.Text) {
				g.Notes = append(g.Notes, note.Text)
			}
		}
	}
	return g
}

// cloneKey identifies this clone, so that a follower in another clone does not
// replace its guidance.
func (f *Follower) cloneKey() string {
	host, _ := os.Hostname() // Without it, the folder still tells most clones apart.
	return digest(host + ":" + f.Dir)
}

// localGuidance returns this clone's guidance, and the lessons that agents have
// learned in it.
func (f *Follower) localGuidance() (_ userGuidance, learned []string) {
	set := secret.Redact(f.Records.Secrets, f.Lessons())
	return userGuidance{Notes: f.Notes(), Lessons: lessons.Set{Own: set.Own, Deleted: set.Deleted}}, set.Learned
}

// sendGuidance brings the clone's part of the shared state up to date. Whatever fails is tried again by the next call.
func (f *Follower) sendGuidance(ctx context.Context) {
	name := sharedStateName(f.Spec.Start.RunID)
	local, _ := f.localGuidance()
	for range 2 { // The first try fails if a worker has changed the state.
		from := f.refs[name]
		shared, err := unpack[sharedState](f.Spec, from.Message)
		if err != nil || from.Hash == "" || f.Spec.locked() || shared.Users[f.cloneKey()].equal(local) {
			return
		}
		if shared.Users == nil {
			shared.Users = map[string]userGuidance{}
		}
		shared.Users[f.cloneKey()] = local
		if commit, err := f.Store.writePacked(ctx, f.Spec, sharedStateSubject, shared, "", from.Hash); err == nil {
			_ = f.swap(ctx, git.Swap{Ref: remoteRefs + name, From: from.Hash, To: commit}) // The fetch shows whether this worked.
		}
		if f.fetchResults(ctx) != nil {
			return
		}
	}
}
