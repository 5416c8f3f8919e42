create or replace function kernel.tell_of_guides(target bigint, problems text[])
returns void
language plpgsql
as $$
declare
  news text := array_to_string(problems, e'\n');
begin
  if coalesce(news, '') = '' then
    return;
  end if;
  perform kernel.add_block(target, kernel.actor(), 'system', 'notification', news, detail => '{"aside": "guides"}')
  where not exists (
    select from kernel.revisions(target) r where r.detail @> '{"aside": "guides"}' and kernel.content(r) = news
  );
end $$;

comment on function kernel.tell_of_guides is 'Tell the people in a locked context, once, which files were left out.';
