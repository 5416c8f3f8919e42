create or replace function kj.register_types(names text[])
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  fresh text;
  performer text;
begin
  perform kernel.caller();
  for fresh in select n from unnest(names) n where n not in (select t.name from kernel.context_type t) order by n loop
    performer := kernel.require_name('context type', fresh);
    -- A type's performer is a model, and never a person who happens to have its name.
    while exists (select from kernel.character c where c.name = performer and c.kind <> 'model') loop
      performer := performer || '-model';
    end loop;
    insert into kernel.character (name, kind, created_at) values (
      performer, 'model', kernel.now()
    ) on conflict do nothing;
    insert into kernel.context_type values (fresh, kernel.find_character(performer)) on conflict do nothing;
  end loop;
end $$;

comment on function kj.register_types is
  'Make context types, each with its own model character. Workers call it for each rc folder.';
