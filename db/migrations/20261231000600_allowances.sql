-- migrate:up

-- What `kj run --allow` allows: a list of patterns, each a list of words. Nothing has to remove them, since they count
-- only while the turn is live.
alter table kernel.turn add column allows jsonb;

-- The gate looks up from a child's turn to the turns that it works for.
create index assignments_by_turn on kernel.assignment (turn_id);

-- migrate:down
drop index kernel.assignments_by_turn;
alter table kernel.turn drop column allows;
