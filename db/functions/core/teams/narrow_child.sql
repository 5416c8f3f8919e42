create or replace function kernel.narrow_child(here kernel.context, ref uuid)
returns void
language plpgsql
as $$
declare
  target bigint := kernel.lock_context(ref::text);
  child kernel.context := (select c from kernel.context c where c.id = target);
  allowed text[] := kernel.common_bindings(coalesce(child.ceiling, here.bindings), here.bindings);
  -- Only a person can have bound what its ceiling does not allow.
  granted text[] := array(
    select b from unnest(child.bindings) b
    where child.ceiling is not null and kernel.common_bindings(array[b], child.ceiling) <> array[b]
  );
  kept text[] := array(
    select b from unnest(granted || kernel.common_bindings(
      array(select unnest(child.bindings) except select unnest(granted)), allowed
    )) b order by b collate "C"
  );
begin
  update kernel.context c set ceiling = allowed, bindings = kept where c.id = target;
  perform kernel.note_change(target, 'changed', jsonb_build_object('bindings', kept)) where kept <> child.bindings;
  perform kj.set_planning(ref::text, true) where here.planning;
  perform kj.set_context(ref::text, sandbox => true) where here.sandbox and not child.sandbox;
end $$;

comment on function kernel.narrow_child is
  'Before a further prompt, take from a child whatever its parent has lost since it made that child.';
