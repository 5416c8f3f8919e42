create or replace view kernel.desktop_objects as
select a.detail as hash from kernel.desktop_action a;

comment on view kernel.desktop_objects is
  'Has the hash of each screenshot of a desktop, which no block names until the desktop is closed.';
