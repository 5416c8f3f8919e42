create or replace function kernel.content_seen(target bigint, r kernel.revision, at_version bigint default null)
returns text
language sql stable
as $$
  select kernel.content(r, l.upto)
  from kernel.lineage(target, at_version, 0) l where l.context_id = r.context_id limit 1
$$;

comment on function kernel.content_seen is
  'A revision''s text for one context, without what an ancestor streamed after the fork.';
