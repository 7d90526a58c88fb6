package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"hench/internal/git"
	"hench/internal/proc"
	"hench/internal/slot"
)

const (
	// remoteRefs holds a fleet's refs on the remote. Each is a commit whose message is JSON, and whose further parents are the code that it names.
	remoteRefs = "refs/hench/fleet/"
	// mirrorRefs holds a clone's copies of them.
	mirrorRefs = "refs/hench/mirror/"
	// fetchLanes is how many fetches may overlap. Each has copies of its own, since git fails where two would move one ref.
	fetchLanes = 4
	// maxSwaps keeps a command line short.
	maxSwaps = 100

	repoName = "repo"
)

func specName(branch string) string      { return "branches/" + digest(branch) }
func runNames(run string) string         { return "runs/" + run + "/" }
func sharedStateName(run string) string  { return runNames(run) + "books" }
func archiveName(run string) string      { return runNames(run) + "archive" }
func jobName(run string, job int) string { return fmt.Sprintf("%sjobs/%08d", runNames(run), job) }

// RemoteStore is the git remote through which a fleet works, as one clone reaches it.
type RemoteStore struct {
	Repo   *git.Repo
	Remote string
	ID     string // of the repo: the same in each of its clones, whatever address they have for the remote

	writable  []string
	hooked    bool
	hookApart bool // the hook is run before a push, and not by it
	mirror    string
	lanes     chan int
	emptyTree git.Hash
}

// OpenRemoteStore reaches the remote of a branch, and gives the repo its id if it has none.
// No two processes in a clone may have the same user. Writable confines a pre-push hook.
func OpenRemoteStore(ctx context.Context, repo *git.Repo, branch git.Branch, user string, writable []string) (*RemoteStore, error) {
	remote, _, remoteErr := repo.RemoteOf(ctx, branch)
	config, configErr := repo.Config(ctx)
	emptyTree, err := repo.SaveFiles(ctx, nil)
	s := &RemoteStore{
		Repo: repo, Remote: remote, writable: writable, hooked: repo.HasHook("pre-push", config),
		mirror: mirrorRefs + user + "/", lanes: make(chan int, fetchLanes), emptyTree: emptyTree,
	}
	for lane := range fetchLanes {
		s.lanes <- lane
	}
	if err = cmp.Or(remoteErr, configErr, err); err == nil {
		err = s.identify(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("reach the remote %s: %w\nA fleet needs a remote that every machine can fetch from and push to, refs/hench/ included.", remote, err)
	}
	return s, nil
}

// identify takes the id from a commit that the first machine to come has pushed. A fork does not inherit it.
func (s *RemoteStore) identify(ctx context.Context) error {
	var pushErr error
	for range 2 {
		refs, err := s.fetch(ctx, "", repoName)
		s.ID = refs[repoName].Hash.Short()
		if s.ID != "" || err != nil {
			return err
		}
		commit, err := s.write(ctx, "The name of this repo to its fleet", rand.Text(), "")
		if err != nil {
			return err
		}
		if pushErr = s.swap(ctx, git.Swap{Ref: remoteRefs + repoName, To: commit}); pushErr == nil {
			s.ID = commit.Short()
			return nil
		}
	}
	return pushErr
}

// Close drops the clone's copies of the remote's refs.
func (s *RemoteStore) Close() error { return s.Repo.DeleteRefs(context.Background(), s.mirror) }

// tipName is the key under which fetch returns a branch.
const tipName = "tip"

// fetch returns the refs whose names start with any of some, and a branch unless that is empty.
func (s *RemoteStore) fetch(ctx context.Context, branch string, names ...string) (map[string]git.Ref, error) {
	lane := <-s.lanes
	defer func() { s.lanes <- lane }()
	// Each fetch overwrites the copies of the last, since git reads all of a clone's refs for one.
	mirror, sources := fmt.Sprintf("%s%d/", s.mirror, lane), map[string]string{}
	for i, name := range names {
		sources[fmt.Sprintf("%s%d/at", mirror, i)] = remoteRefs + name
	}
	if branch != "" {
		sources[mirror+"branch/at"] = git.Branch(branch).Ref()
	}
	var refspecs, folders []string
	for copies, source := range sources { // as patterns, since a missing ref is no error then
		refspecs = append(refspecs, "+"+source+"*:"+copies+"*")
		folders = append(folders, path.Dir(copies))
	}
	if err := s.Repo.Fetch(ctx, s.Remote, refspecs...); err != nil {
		return nil, err
	}
	refs, err := s.Repo.Refs(ctx, folders...)
	byName := make(map[string]git.Ref, len(refs))
	for _, ref := range refs {
		folder, rest, _ := strings.Cut(strings.TrimPrefix(ref.Name, mirror), "/at")
		if source := sources[mirror+folder+"/at"] + rest; source == git.Branch(branch).Ref() {
			byName[tipName] = ref
		} else if name, ours := strings.CutPrefix(source, remoteRefs); ours {
			byName[name] = ref
		}
	}
	return byName, err
}

// write makes a commit that holds a value, a tree unless that is empty, and all that its parents do.
func (s *RemoteStore) write(ctx context.Context, subject string, value any, tree git.Hash, parents ...git.Hash) (git.Hash, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	return s.Repo.CommitTree(ctx, git.NewCommit{Tree: cmp.Or(tree, s.emptyTree), Also: parents, Message: subject + "\n\n" + string(data), ByHench: true})
}

// writePacked is write for a value that only the run's machines may read.
func (s *RemoteStore) writePacked(ctx context.Context, spec *Spec, subject string, value outlined, tree git.Hash, parents ...git.Hash) (git.Hash, error) {
	packed, err := spec.pack(value)
	if err != nil {
		return "", err
	}
	return s.write(ctx, subject, packed, tree, parents...)
}

// decode reads the value in a message from write. An empty message gives the zero value.
func decode[T any](message string) (value T, err error) {
	if subject, data, _ := strings.Cut(message, "\n\n"); message != "" {
		if err := json.Unmarshal([]byte(data), &value); err != nil {
			return value, fmt.Errorf("read %q from the remote: %w", subject, err)
		}
	}
	return value, nil
}

func (s *RemoteStore) swap(ctx context.Context, swaps ...git.Swap) error {
	var runner proc.Runner
	if s.hookApart {
		if err := s.runPrePush(ctx, swaps...); err != nil {
			return err
		}
	} else if s.hooked { // Git LFS, for one, sends its files from there
		keeper, err := slot.StartPusher(ctx, s.Repo, s.writable)
		if err != nil {
			return err
		}
		defer keeper.Close()
		runner = keeper
	}
	return s.Repo.SwapRefs(ctx, runner, s.Remote, swaps)
}
