create or replace function kernel.dismiss_scorer(scorer bigint)
returns void
language plpgsql
as $$
begin
  perform kernel.lock_contexts(array[scorer]);
  perform kernel.archive(c.id) from kernel.context c where c.id = scorer and c.state <> 'archived';
end $$;

comment on function kernel.dismiss_scorer is 'Archive a scorer''s context, which ends its turn if that is late.';
