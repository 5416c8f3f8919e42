create or replace function kernel.lock_import(ref text)
returns bigint
language plpgsql
as $$
declare
  target bigint := kernel.lock_context(ref, even_archived => true);
begin
  if not exists (select from kernel.origin where context_id = target) then
    raise '% was not imported', to_json(ref)
      using errcode = 'KJX03', hint = 'use a context from kj.import_context, or write to this one with kj.say';
  end if;
  return target;
end $$;

comment on function kernel.lock_import is 'Lock a context that holds a conversation from elsewhere.';
