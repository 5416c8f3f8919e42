-- migrate:up

-- For asking what has changed lately, whichever context did it.
create index checkpoints_by_time on kernel.checkpoint (closed_at) where context_id is not null;

-- migrate:down
drop index kernel.checkpoints_by_time;
