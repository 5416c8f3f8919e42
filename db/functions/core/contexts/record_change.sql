create or replace function kernel.record_change(target bigint, what text, detail jsonb default '{}')
returns kj.contexts
language plpgsql
as $$
begin
  perform kernel.note_change(target, what, detail);
  return kernel.describe_context(target);
end $$;

comment on function kernel.record_change is 'kernel.note_change, for a caller that returns the context''s public row.';
