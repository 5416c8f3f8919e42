-- migrate:up

alter table kernel.context_type
  -- An outside agent plays it and reads its own results. No model of this kernel does.
  add column is_outside boolean not null default false,
  -- It appears in the RECENT seats.
  add column is_seated boolean not null default true,
  add column is_searched boolean not null default true,
  -- Retiring its performer does not archive it.
  add column outlives_performer boolean not null default false,
  -- False where it plays only if a model is cast for it.
  add column takes_default_model boolean not null default true;
update kernel.context_type
set is_outside = name = 'mcp', is_seated = name not in ('scribe', 'handoff'), is_searched = name <> 'scribe',
  outlives_performer = name = 'handoff', takes_default_model = name <> 'scorer';

-- Its `create` rc runs when it is first reopened, and did not when it was made.
alter table kernel.context add column defers_setup boolean not null default false;
update kernel.context set defers_setup = true where id in (select context_id from kernel.origin);

-- A program prompted it and takes its reply, so nobody is told that it has finished, and its prompt is not searched.
alter table kernel.turn add column is_unattended boolean not null default false;
update kernel.turn set is_unattended = true where id in (select turn_id from kernel.booking);

-- migrate:down
alter table kernel.turn drop column is_unattended cascade;
alter table kernel.context drop column defers_setup cascade;
alter table kernel.context_type
  drop column takes_default_model cascade, drop column outlives_performer cascade, drop column is_searched cascade,
  drop column is_seated cascade, drop column is_outside cascade;
